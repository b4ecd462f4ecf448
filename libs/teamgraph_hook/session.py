"""The session that a hook runs for: its checkout, its agent, its local state and its calls to the deployment."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from functools import cached_property

from teamgraph_core.client.credentials import connect, env_agent, env_token, has_env_identity, project_id, server_url
from teamgraph_core.client.http import Client, Endpoint, ReplyT, RequestT
from teamgraph_core.client.seats import Seats
from teamgraph_core.errors import DeadlineExceeded, Forbidden, Invalid, NotFound, TeamgraphError
from teamgraph_core.local.state_files import digest
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook.capture.mode import mode_from_environment
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event
from teamgraph_hook.records import SessionRecord, sessions_folder
from teamgraph_hook.settings import is_unattended
from teamgraph_hook.state import SessionState, Status
from teamgraph_hook.tasks import Task
from teamgraph_hook.transport import exchange
from teamgraph_hook.worktrees import worktree_of

_UNKNOWN_OPERATION = "There is no operation"
"""How a gateway's error begins for an operation that its release lacks."""


class Session:
    """Creating one needs no server. `deadline` is on the monotonic clock."""

    def __init__(self, adapter: Adapter, event: Event, deadline: float) -> None:
        self.adapter = adapter
        self.event = event
        self.deadline = deadline
        self.home = find_checkout(os.environ.get(adapter.folder_variable) or event.cwd)
        """The worktree that the session began in. It decides the project, and so the agent, its mail and its record."""
        self.checkout = worktree_of(event.cwd, self.home) or self.home
        """The worktree that the session is in now."""
        self.url = server_url()
        self.project = project_id(self.home, exchange)
        self.record = SessionRecord(sessions_folder(self.url, self.project), event.session)
        self.is_unattended = is_unattended()
        self.failures: list[TeamgraphError] = []
        self._connecting = threading.Lock()

    @cached_property
    def agent(self) -> str:
        """Empty when `TEAMGRAPH_TOKEN` says who is calling. Raises Unauthenticated when nothing does."""
        if has_env_identity():
            return "" if env_token() else env_agent()
        seats = Seats(self.url, self.project)
        return seats.of_session(self.event.session, bridge_per_session=self.adapter.bridge_per_session)

    @cached_property
    def client(self) -> Client:
        """Raises a TeamgraphError."""
        return self._connect(self.checkout)

    @property
    def time_left_s(self) -> float:
        return max(0.01, self.deadline - time.monotonic())

    def current_state(self, status: Status) -> SessionState:
        """Return what every hook writes to the session's record, since any of them may be the first to run."""
        state = SessionState(
            client=self.adapter.name,
            identity=identity_of(self.agent),
            root=self.checkout.folder,
            branch=self.checkout.branch,
            status=status,
            seen=time.time(),
            unattended=self.is_unattended,
        )
        if self.agent:
            state["agent"] = self.agent
        if self.event.transcript:
            state["transcript"] = self.event.transcript
        if mode := mode_from_environment():
            state["asked_capture"] = mode
        if status == "busy":
            state["had_turn"] = True
        return state

    def call(self, endpoint: Endpoint[RequestT, ReplyT], request: RequestT) -> ReplyT | None:
        return self.reply(self.start_call(endpoint, request))

    def start_call(
        self,
        endpoint: Endpoint[RequestT, ReplyT],
        request: RequestT,
        checkout: Checkout | None = None,
        *,
        must_be_valid: bool = False,
    ) -> Task[ReplyT | None]:
        """Call an operation in a thread, from one of the project's worktrees. The result is None if it is refused.

        With `must_be_valid`, a request that the deployment does not understand is a failure.
        """

        def call() -> ReplyT | None:
            with self._connecting:  # Otherwise parallel calls would each mint a first token.
                client = self._connect(checkout) if checkout else self.client
            try:
                return client.request(endpoint, request, timeout_s=self.time_left_s)
            except (Forbidden, Invalid, NotFound) as error:
                if error.message.startswith(_UNKNOWN_OPERATION):
                    raise TeamgraphError(
                        f"The deployment at {self.url} is older than this hook. Upgrade it or, if it is the local "
                        "stack, run `teamgraph down` and `teamgraph up --detach`."
                    ) from error
                if must_be_valid and isinstance(error, Invalid):
                    raise TeamgraphError(f"The deployment may be older than this hook: {error.message}") from error
                return None  # The deployment is up and has nothing for us, as when the role lacks a toolset.

        return Task(call)

    def reply(self, call: Task[ReplyT | None]) -> ReplyT | None:
        """Wait for a call. If it fails or misses the deadline, add that to `failures` and return None."""
        with self.noting_failure():
            if not call.wait(self.deadline):
                raise DeadlineExceeded(f"Teamgraph at {self.url} did not answer in time.")
            return call.result()
        return None

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Add a TeamgraphError to `failures` in place of raising it."""
        try:
            yield
        except TeamgraphError as error:
            self.failures.append(error)

    def _connect(self, checkout: Checkout) -> Client:
        return connect(checkout, self.agent, timeout_s=self.time_left_s, transport=exchange)


def identity_of(agent: str) -> str:
    """Return a folder name for whoever is calling, which gives no token away."""
    return digest(agent or env_token())
