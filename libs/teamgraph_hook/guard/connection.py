"""The guard's calls to the deployment, which share one deadline."""

import contextlib
import time
from collections.abc import Callable
from functools import cached_property, partial

from teamgraph_core.client.endpoints import PROJECT_GET, NoArguments, Project
from teamgraph_core.client.http import Endpoint, ReplyT, RequestT
from teamgraph_core.errors import TeamgraphError
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Reply
from teamgraph_hook.guard.disk import full_disk_notice
from teamgraph_hook.guard.endpoints import LOAN_LIST, WHOAMI, Caller, Loan
from teamgraph_hook.guard.server import check_changes
from teamgraph_hook.guard.worktrees import Changes, Worktrees
from teamgraph_hook.session import Session
from teamgraph_hook.settings import deadline_s

_MIN_WAIT_S, _MAX_WAIT_S = 2.0, 8.0


class Connection:
    """Connects at the first call. A call that fails raises a TeamgraphError."""

    def __init__(self, adapter: Adapter, event: Event) -> None:
        self._adapter = adapter
        self._event = event

    @cached_property
    def session(self) -> Session:
        deadline = time.monotonic() + min(_MAX_WAIT_S, max(deadline_s(), _MIN_WAIT_S))
        return Session(self._adapter, self._event, deadline)

    def project(self) -> Project:
        return self._get(PROJECT_GET)

    def caller(self) -> Caller:
        return self._get(WHOAMI)

    def loans(self) -> list[Loan]:
        return self._get(LOAN_LIST)["loans"]

    def check(self, worktrees: Worktrees, changes: dict[str, Changes]) -> Reply:
        """Check reservations and rules. A call that fails lets the change through, with a notice."""
        refusal, broken_rules = check_changes(worktrees, changes, self._start_call)
        if refusal:
            return Reply(refusal=refusal)
        failures = self.session.failures
        return Reply(_warning(broken_rules), notice=self.unchecked_notice(failures[0]) if failures else "")

    def unchecked_notice(self, failure: TeamgraphError) -> str:
        """Return the notice that edits go unchecked, unless this session has had it."""
        from teamgraph_core.redaction import redact  # Late, because only a failure needs it.

        with contextlib.suppress(TeamgraphError, OSError):
            if not self.session.record.claim_notice("unchecked"):
                return ""
        return (
            "Teamgraph lets edits through without checking rules and reservations. Paths are still guarded. "
            f"{full_disk_notice() or redact(failure.message)}"
        )

    def _get(self, endpoint: Endpoint[NoArguments, ReplyT]) -> ReplyT:
        return self.session.client.request(endpoint, NoArguments(), timeout_s=self.session.time_left_s)

    def _start_call(self, endpoint: Endpoint[RequestT, ReplyT], request: RequestT) -> Callable[[], ReplyT | None]:
        return partial(self.session.reply, self.session.start_call(endpoint, request))


def _warning(broken_rules: str) -> str:
    if not broken_rules:
        return ""
    # Late, because most changes break no rule.
    from teamgraph_core.context_block import MAX_ENTRY_CHARACTERS, render
    from teamgraph_core.excerpts import shortened

    return render([("This change goes against a rule of the team:", shortened(broken_rules, MAX_ENTRY_CHARACTERS))])
