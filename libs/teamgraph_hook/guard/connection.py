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
from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.disk import full_disk_notice
from teamgraph_hook.guard.endpoints import KNOWLEDGE_CHECK, LOAN_LIST, OPEN_RUNS, WHOAMI, Caller, Loan, OpenRun
from teamgraph_hook.guard.server import Verdict, check_call
from teamgraph_hook.guard.workplace import waiting_for
from teamgraph_hook.guard.worktrees import Worktrees
from teamgraph_hook.known_checks import KnownChecks
from teamgraph_hook.own_work import note_tool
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

    def asked_runs(self) -> list[OpenRun]:
        """Return the runs that wait for this agent, or none if the server is away or the role may not see them."""
        reply = self.session.call(OPEN_RUNS, NoArguments())
        return waiting_for(self.session.agent or self.caller()["name"], reply["runs"]) if reply else []

    def check(self, worktrees: Worktrees, requests: list[AccessRequest], *, names_files: bool) -> Reply:
        """Check reservations and rules. If that fails the call goes through, with a notice if it may have mattered."""
        session, known = self.session, KnownChecks(self.session.record.folder)
        needed = {"command", "commit"} if any(each.action == "commit" for each in requests) else {"command"}
        matters = names_files or not needed.isdisjoint(known.kinds)
        if not matters:
            session.deadline = min(session.deadline, time.monotonic() + deadline_s())
        verdict = Verdict([], [], {}, None)
        if matters or not known.timed_out_lately:
            verdict = check_call(worktrees, requests, self._start_call, self._commands())
        if verdict.kinds is not None:
            known.remember(verdict.kinds)
        elif not matters and session.failures and time.monotonic() >= session.deadline:
            known.note_timeout()
        if verdict.refusals:
            return Reply(refusal="\n".join(verdict.refusals))
        with contextlib.suppress(OSError):
            note_tool(session, [each.targets()[0] for each in requests if each.changes_files and each.scope == "file"])
            verdict = verdict._replace(unchecked=self._untold(verdict.unchecked))
        notices = [self.unchecked_notice(session.failures[0])] if session.failures and matters else []
        return Reply(_warning("\n".join(verdict.warnings)), notice="\n".join([*notices, *verdict.unchecked.values()]))

    def unchecked_notice(self, failure: TeamgraphError) -> str:
        """Return the notice that calls go unchecked, unless this session has had it."""
        from teamgraph_core.redaction import redact  # Late, because only a failure needs it.

        with contextlib.suppress(TeamgraphError, OSError):
            if not self.session.record.claim_notice("unchecked"):
                return ""
        return (
            "Teamgraph lets edits and commands through without checking rules and reservations. "
            f"Paths are still guarded. {full_disk_notice() or redact(failure.message)}"
        )

    def _get(self, endpoint: Endpoint[NoArguments, ReplyT]) -> ReplyT:
        return self.session.client.request(endpoint, NoArguments(), timeout_s=self.session.time_left_s)

    def _start_call(self, endpoint: Endpoint[RequestT, ReplyT], request: RequestT) -> Callable[[], ReplyT | None]:
        session = self.session
        if not session.failures:
            # Local work since the last call, such as the search for moved code, must not use up this call's time.
            session.deadline = max(session.deadline, time.monotonic() + min(deadline_s(), _MIN_WAIT_S))
        return partial(session.reply, session.start_call(endpoint, request, must_be_valid=endpoint is KNOWLEDGE_CHECK))

    def _commands(self) -> list[list[str]]:
        if not (self._event.call and self._event.call.command):
            return []
        from teamgraph_core.shell.commands import commands_in  # Late, so that a file tool does not pay for it.

        return commands_in(self._event.call.command)

    def _untold(self, unchecked: dict[str, str]) -> dict[str, str]:
        return {rule: text for rule, text in unchecked.items() if self.session.record.claim_notice(f"unchecked {rule}")}


def _warning(broken_rules: str) -> str:
    if not broken_rules:
        return ""
    # Late, because most changes break no rule.
    from teamgraph_core.context_block import MAX_ENTRY_CHARACTERS, render
    from teamgraph_core.excerpts import shortened

    return render([("This change goes against a rule of the team:", shortened(broken_rules, MAX_ENTRY_CHARACTERS))])
