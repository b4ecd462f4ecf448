"""The session that a hook runs for: its checkout, its agent, and its way to the deployment."""

import hashlib
import os
import time
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from teamgraph_core.client.credentials import connect, given_agent, given_token, is_named, server_url
from teamgraph_core.client.http import Client, Endpoint, ReplyT, RequestT
from teamgraph_core.errors import DeadlineExceeded, Forbidden, Invalid, NotFound, TeamgraphError
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook.capture.mode import mode_from_environment
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Payload
from teamgraph_hook.records import SessionRecord, State, sessions_folder
from teamgraph_hook.tasks import Task
from teamgraph_hook.worktrees import worktree_of


class Session:
    """Making one needs no server. `deadline` is on the monotonic clock."""

    def __init__(self, adapter: Adapter, event: Event, deadline: float) -> None:
        self.adapter = adapter
        self.event = event
        self.deadline = deadline
        self.home = find_checkout(os.environ.get(adapter.folder_variable) or event.cwd)
        """Where the session began. It decides the project, and so the session's agent, mail and record."""
        self.checkout = worktree_of(event.cwd, self.home) or self.home
        """The worktree that the session is in now."""
        self.url = server_url()
        self.project = self.home.project_id()
        self.record = SessionRecord(sessions_folder(self.url, self.project), event.session)
        self.failures: list[TeamgraphError] = []

    @cached_property
    def agent(self) -> str:
        """Empty when `TEAMGRAPH_TOKEN` says who is calling. Raises Unauthenticated when nothing does."""
        if is_named():
            return "" if given_token() else given_agent()
        from teamgraph_core.client.seats import Seats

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

    def call(self, endpoint: Endpoint[RequestT, ReplyT], request: RequestT) -> ReplyT | None:
        """Call an operation and wait for it, as `reply` does."""
        return self.reply(self.start_call(endpoint, request))

    def start_call(self, endpoint: Endpoint[RequestT, ReplyT], request: RequestT) -> Task[ReplyT]:
        """Call an operation in a thread of its own. Raises a TeamgraphError if there is no token to call with."""
        client = self.client
        return Task(lambda: client.request(endpoint, request, timeout_s=self.time_left_s))

    def reply(self, call: Task[ReplyT]) -> ReplyT | None:
        """Wait for a call. Return None if it was refused, failed or came late; the last two are added to `failures`."""
        if not call.wait(self.deadline):
            self.failures.append(DeadlineExceeded(f"Teamgraph at {self.url} did not answer in time."))
            return None
        try:
            return call.result()
        except (Forbidden, Invalid, NotFound):
            pass  # The deployment is up and has nothing for us, as when the role lacks a toolset.
        except TeamgraphError as error:
            self.failures.append(error)
        return None

    def ask(self, **calls: Mapping[str, Any]) -> dict[str, Payload]:  # TEMP-ALIAS
        """Call operations side by side. Those that fail, or miss the deadline, are left out and noted in `failures`."""
        return self.ask_in(self.checkout, calls)

    def ask_in(
        self, checkout: Checkout, calls: Mapping[str, Mapping[str, Any]], *, optional: bool = False
    ) -> dict[str, Payload]:
        """Ask from any of the project's worktrees. The failures of `optional` calls are not noted."""
        replies: dict[str, Payload] = {}
        failures = [] if optional else self.failures
        if not calls:
            return replies
        try:
            is_here = checkout == self.checkout
            client = self.client if is_here else connect(checkout, self.agent, timeout_s=self.time_left_s)
        except TeamgraphError as error:
            failures.append(error)
            return replies

        def call(operation: str) -> None:
            try:
                replies[operation] = client.call(operation, calls[operation], timeout_s=self.time_left_s)
            except (Forbidden, Invalid, NotFound):
                pass  # Memory is on, and has nothing for us: the role lacks a toolset, say, or a file is not indexed.
            except TeamgraphError as error:
                failures.append(error)

        if not run_side_by_side([partial(call, operation) for operation in calls], self.deadline):
            failures.append(DeadlineExceeded(f"Teamgraph at {self.url} did not answer in time."))
        return dict(replies)

    def particulars(self, status: str) -> State:
        """What every hook writes to the session's record, since any of them may be the first to run."""
        known = {"client": self.adapter.name, "identity": self.identity, "status": status, "seen": time.time()}
        optional: State = {
            "agent": self.agent,
            "root": self.checkout.folder,
            "transcript": self.event.transcript,
            "asked_capture": mode_from_environment(),
            "had_turn": status == "busy",
        }
        return known | {name: value for name, value in optional.items() if value}


def identity_of(agent: str) -> str:
    """A folder name for whoever is calling, which gives no token away."""
    return hashlib.sha256(os.fsencode(agent or given_token())).hexdigest()[:16]


def run_side_by_side(works: list[Callable[[], None]], until: float) -> bool:
    """Return whether all ended in time. Those that did not are abandoned."""
    tasks = list(map(Task, works))
    return all(task.wait(until) for task in tasks)
