"""The session that a hook runs for: its checkout, its agent, and its way to the deployment."""

import _thread
import os
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial

from teamgraph_core.checkout import find_checkout
from teamgraph_core.client import Client
from teamgraph_core.credentials import connect, given_agent, given_token, is_named, server_url
from teamgraph_core.errors import DeadlineExceeded, Forbidden, Invalid, NotFound, TeamgraphError
from teamgraph_core.lean import Any, sha256_hex
from teamgraph_hook.capture.mode import mode_from_environment
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Payload
from teamgraph_hook.records import SessionRecord, State, sessions_folder


class Session:
    """Making one needs no server. `deadline` is on the monotonic clock."""

    def __init__(self, adapter: Adapter, event: Event, deadline: float) -> None:
        self.adapter = adapter
        self.event = event
        self.deadline = deadline
        self.checkout = find_checkout(os.environ.get(adapter.folder_variable) or event.cwd)
        self.url = server_url()
        self.project = self.checkout.project_id()
        self.record = SessionRecord(sessions_folder(self.url, self.project), event.session)
        self.failures: list[TeamgraphError] = []

    @cached_property
    def agent(self) -> str:
        """Empty when `TEAMGRAPH_TOKEN` says who is calling. Raises Unauthenticated when nothing does."""
        if is_named():
            return "" if given_token() else given_agent()
        from teamgraph_core.seats import Seats

        seats = Seats(self.url, self.project)
        return seats.of_session(self.event.session, bridge_per_session=self.adapter.bridge_per_session)

    @property
    def identity(self) -> str:
        return identity_of(self.agent)

    @cached_property
    def client(self) -> Client:
        """Raises a TeamgraphError."""
        return connect(self.checkout, self.agent, timeout_s=self.time_left_s)

    @property
    def time_left_s(self) -> float:
        return max(0.01, self.deadline - time.monotonic())

    def ask(self, **calls: Mapping[str, Any]) -> dict[str, Payload]:
        """Call operations side by side. Those that fail, or miss the deadline, are left out and noted in `failures`."""
        replies: dict[str, Payload] = {}
        if not calls:
            return replies
        try:
            client = self.client
        except TeamgraphError as error:
            self.failures.append(error)
            return replies

        def call(operation: str) -> None:
            try:
                replies[operation] = client.call(operation, calls[operation], timeout_s=self.time_left_s)
            except (Forbidden, Invalid, NotFound):
                pass  # Memory is on, and has nothing for us: the role lacks a toolset, say, or a file is not indexed.
            except TeamgraphError as error:
                self.failures.append(error)

        if not run_side_by_side([partial(call, operation) for operation in calls], self.deadline):
            self.failures.append(DeadlineExceeded(f"Teamgraph at {self.url} did not answer in time."))
        return dict(replies)

    def particulars(self, status: str) -> State:
        """What every hook writes to the session's record, since any of them may be the first to run."""
        known = {"client": self.adapter.name, "identity": self.identity, "status": status, "seen": time.time()}
        optional: State = {
            "agent": self.agent,
            "transcript": self.event.transcript,
            "asked_capture": mode_from_environment(),
            "had_turn": status == "busy",
        }
        return known | {name: value for name, value in optional.items() if value}

    def in_repository(self, paths: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.relative, paths))))

    def relative(self, path: str) -> str | None:
        """A path as the repository knows it, or None for one outside it."""
        resolved, top = os.path.realpath(path), os.path.join(self.checkout.folder, "")
        return resolved.removeprefix(top) if resolved.startswith(top) else None


def identity_of(agent: str) -> str:
    """A folder name for whoever is calling, which gives no token away."""
    return sha256_hex(os.fsencode(agent or given_token()))[:16]


def run_side_by_side(works: list[Callable[[], None]], until: float) -> bool:
    """Whether all ended in time. Those that did not are abandoned. `threading` would take a millisecond to import."""

    def run(work: Callable[[], None], running: _thread.LockType) -> None:
        try:
            work()
        finally:
            running.release()

    locks = [_thread.allocate_lock() for _ in works]
    for work, running in zip(works, locks, strict=True):
        running.acquire()
        _thread.start_new_thread(run, (work, running))
    return all(running.acquire(timeout=max(0, until - time.monotonic())) for running in locks)
