"""What the runs of one `teamgraph work` share: its options, its budget, and its connection."""

import contextlib
import threading
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from teamgraph_cli.connection import Connection
from teamgraph_cli.work.progress import Progress
from teamgraph_cli.work.rules import Limits, Outcome, spent_budget
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations.workflow import RUN_LIST, WORKFLOW, Run, RunList, WorkflowCall
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.client.autostart import ensure_running
from teamgraph_core.errors import Busy, DeadlineExceeded, TeamgraphError, Unavailable
from teamgraph_core.workspace.checkout import Checkout

_OUTAGE_S = 120.0
_OUTAGE_PAUSE_S = 2.0


class Options(NamedTuple):
    workflow: str | None = None
    client: str | None = None
    sandbox: bool = True
    land: bool = False
    parallel: int = 1
    limits: Limits = Limits()


class Stop(Exception):
    """Ends the work on a run. Its text says why, and what a person can do."""

    def __init__(self, outcome: Outcome, reason: str, *, affects_all: bool = False) -> None:
        """`affects_all` is for a cause, such as a missing login, that would end every further run too."""
        super().__init__(reason)
        self.outcome = outcome
        self.affects_all = affects_all


@dataclass
class WorkContext:
    connection: Connection
    policy: Policy
    person: str
    options: Options
    progress: Progress
    interrupted: threading.Event = field(default_factory=threading.Event)
    _started: float = field(default_factory=time.monotonic)
    _spent: int = 0
    _spending: threading.Lock = field(default_factory=threading.Lock)

    @property
    def checkout(self) -> Checkout:
        return self.connection.checkout

    def spend(self, tokens: int) -> None:
        with self._spending:
            self._spent += tokens

    def reason_to_stop(self) -> Stop | None:
        if self.interrupted.is_set():
            return Stop("interrupted", "It was interrupted.")
        spent = spent_budget(self.options.limits, time.monotonic() - self._started, self._spent)
        return Stop("stopped", spent) if spent else None

    def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        """Call an operation that is safe to repeat, riding out a restart of the deployment."""
        deadline = time.monotonic() + _OUTAGE_S
        while True:
            try:
                return self.connection.call(operation, request)
            except (Unavailable, DeadlineExceeded, Busy):
                if self.reason_to_stop() or time.monotonic() > deadline:
                    raise
            with contextlib.suppress(TeamgraphError):
                ensure_running(self.connection.client.url, wait_s=0)
            self.interrupted.wait(_OUTAGE_PAUSE_S)

    def show(self, run_id: int) -> Run:
        return self.call(WORKFLOW, WorkflowCall(id=run_id)).runs[0]

    def runs(self) -> list[Run]:
        return self.call(RUN_LIST, RunList(limit=250)).runs
