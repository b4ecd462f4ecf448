"""One turn of an agent: its headless client in the run's worktree, from its start to its end."""

import contextlib
import os
import re
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

from teamgraph_cli.team.folders import agent_folder, running_lock
from teamgraph_cli.team.launch import SESSION_VARIABLES
from teamgraph_cli.team.member import Member
from teamgraph_cli.wiring.clients import CLIENTS
from teamgraph_cli.work import rules
from teamgraph_cli.work.context import Stop, WorkContext
from teamgraph_cli.work.headless import HEADLESS
from teamgraph_cli.work.headless.adapter import Invocation, TurnState
from teamgraph_cli.work.process import SupervisedProcess
from teamgraph_cli.work.records import Conversation, RunRecord
from teamgraph_cli.work.staffing import declaration_of, headless_client
from teamgraph_contracts.evidence import Tokens
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.presence import AGENT_LOGOFF
from teamgraph_contracts.operations.shipping import USAGE_REPORT, UsageReport
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.home import home
from teamgraph_core.local.locks import locked
from teamgraph_hook.capture.usage import new_ledger, read_usage
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.records import SessionRecord, sessions_folder
from teamgraph_hook.state import SessionState
from teamgraph_runtime.decoding import decode

_SESSION_ID = re.compile(r"\w[\w-]{0,99}")
_ERROR_LINES = 6
_REPORT_EVERY_S = 15.0
_LOGOFF_TIMEOUT_S = 5.0
_HOOK_DEADLINE_S = "10"
"""Nobody waits at a prompt, so a hook may take the time to get all of its context."""


class Request(NamedTuple):
    """A message that an agent is to answer: a step's request, or a teammate's question."""

    id: int
    agent: str
    role: str
    is_step: bool


class Turn(contextlib.ExitStack):
    """Leaving the block ends the client and reports its tokens."""

    def __init__(self, context: WorkContext, run: Run, record: RunRecord, request: Request) -> None:
        """Raises TimeoutError if the agent is at work elsewhere."""
        super().__init__()
        self.request = self.first_request = request
        self._context, self._run, self._record = context, run, record
        self._declared = declaration_of(context.policy, request.agent, request.role)
        self.client = headless_client(context.checkout.root, request.agent, self._declared, record.client)
        self._headless = HEADLESS[self.client]
        # A sandbox has a home of its own, and so conversations of its own.
        self._key = f"{request.agent} {self.client} {'sandboxed' if context.options.sandbox else 'plain'}"
        self._resumed = record.conversation(self._key)
        self._tokens = self._reported = self._resumed.tokens if self._resumed else Tokens()
        self.state = TurnState(earlier_tokens=self._tokens)
        self._ledger = new_ledger()
        self._errors: deque[bytes] = deque(maxlen=_ERROR_LINES)
        self._tools_shown = 0
        self._moved_run: Run | None = None
        """The run at a later step that is asked of the agent, until the agent begins that step."""
        self._began = time.time()
        self._heard = self._last_report = time.monotonic()
        self._unasked_since: float | None = None
        self.interruption: rules.Interruption | None = None
        self._lock = self.enter_context(locked(running_lock(context.checkout, request.agent), wait_s=0))

    def start(self, prompt: str) -> None:
        context, agent = self._context, self.request.agent
        role = None if agent in context.policy.agents else self.request.role
        self._member = Member(context.checkout, agent, role, self._run)
        self.callback(self._log_off)
        if context.options.sandbox:
            self.enter_context(self._member.sandboxed(agent_folder(context.checkout, agent), self.client))
        invocation = Invocation(
            checkout=context.checkout.root,
            worktree=Path(self._run.worktree or ""),
            arguments=self._declared.client_arguments,
            sandboxed=context.options.sandbox,
            session=self._resumed.session if self._resumed else None,
        )
        command = [*_with_variables(), *self._headless.command(invocation)]
        # A sandbox dies with us. Without one, a client takes a moment to go, and its agent stays locked until then.
        locks = [] if context.options.sandbox else [self._lock]
        process = SupervisedProcess(self._member.start, command, self._headless.literal(prompt), locks)
        self._process = self.enter_context(process)
        self.callback(self._finish)

    def poll(self) -> bool:
        """Read the client's output, and return whether the turn is over. Raises Stop if the client cannot be used."""
        status = self._process.status
        self._read()
        title = CLIENTS[self.client].title
        if self.state.needs_login or (status and self._headless.lacks_login(status, self._complaint)):
            problem = f"{title} has no working login or key ({self.state.error or self._complaint})."
            raise Stop("failed", f"{problem} {self._headless.login_advice}", affects_all=True)
        has_worked = self.state.tools or status == 0 or (status and self._headless.refused_folder(status))
        if has_worked and self._hook_state().get("seen", 0) < self._began:
            problem = f"{title} did not run Teamgraph's hooks for {self.request.agent}, so nothing would guard it."
            raise Stop("failed", f"{problem} {self._headless.hook_advice}", affects_all=True)
        if status is None:
            now = time.monotonic()
            self.interruption = rules.interruption(
                self._context.options.limits,
                silent_s=now - self._heard,
                in_tool=bool(self.state.running),
                tools=[tool.name for tool in self.state.tools.values()],
                unasked_s=None if self._unasked_since is None else now - self._unasked_since,
            )
        return status is not None or self.interruption is not None

    def follow(self, run: Run, request: Request | None) -> None:
        """Note what is asked of the agent. Its hooks tell it of new requests, so one turn can do several steps."""
        self._unasked_since = None if request else self._unasked_since or time.monotonic()
        if request and request.id != self.request.id:
            self.request, self._moved_run = request, run
        if time.monotonic() - self._last_report > _REPORT_EVERY_S:
            self._report_tokens()

    @property
    def failure(self) -> str | None:
        """After the end: why the client died, if it did."""
        if self.interruption or not (self._process.status or self.state.error):
            return None
        how = rules.describe_exit(self._process.status or 0, self.state.error, self._complaint)
        return f"{CLIENTS[self.client].title} {how}"

    @property
    def _complaint(self) -> str:
        return f"{decode(b' '.join(self._errors)).strip()} {self.state.error}".strip()[-400:]

    def _read(self) -> None:
        output, errors = self._process.read()
        self._errors.extend(line for line in errors if line.strip())
        for line in output:
            if self._headless.read_line(line, self.state):
                self._heard = time.monotonic()
        new_tools = list(self.state.tools.values())[self._tools_shown :]
        # Closing words, and the cost that a client states at its end, belong to the step that was worked on.
        if new_tools and self._moved_run:
            with contextlib.suppress(TeamgraphError):
                self._report_tokens()
            self._run, self._moved_run = self._moved_run, None
        for tool in new_tools:
            self._context.progress.activity(self._run.id, self.request.agent, f"{tool.name} {tool.subject}")
        self._tools_shown = len(self.state.tools)
        self._count_tokens()

    def _count_tokens(self) -> None:
        session = self.state.session
        if not (session and _SESSION_ID.fullmatch(session)):
            return
        # Two of the clients state their tokens only when a turn ends, which is too late for a budget.
        if transcript := self._transcript():
            adapter = adapter_for(self.client)
            for file in [*map(Path, adapter.subagent_transcripts(str(transcript), session)), transcript]:
                if file.is_file():
                    with contextlib.suppress(OSError):
                        read_usage(self._ledger, adapter, file, 0, float("inf"))
        counted = Tokens.parse(self._ledger["total"])
        tokens = rules.larger_count([self._tokens, counted, self.state.tokens or counted])
        self._context.spend(rules.budgeted(tokens) - rules.budgeted(self._tokens))
        self._tokens = tokens
        if self._record.conversation(self._key) != (conversation := Conversation(session, tokens)):
            self._record.save_conversation(self._key, conversation)

    def _hook_state(self) -> SessionState:
        """Return the hooks' record of the conversation, which is empty unless they have run."""
        folder = Path(sessions_folder(self._member.api.url, self._member.api.project))
        if sandbox := self._member.sandbox:
            folder = sandbox.state / folder.relative_to(home())
        return SessionRecord(str(folder), self.state.session or "").load()

    def _transcript(self) -> Path | None:
        path, real_home = Path(str(self._hook_state().get("transcript", ""))), Path.home().resolve()
        if not self._member.sandbox:
            return path if path.is_absolute() else None
        # The agent can write the record, so only a file of its own home is read.
        own_home = self._member.sandbox.home.resolve()
        found = (own_home / os.path.relpath(path, real_home)).resolve()
        return found if found.is_relative_to(own_home) else None

    def _report_tokens(self) -> None:
        self._last_report = time.monotonic()
        if self.state.session and self._tokens != self._reported:
            where = {"run": self._run.id, "step": self._run.step, "agent": self.request.agent}
            self._context.call(USAGE_REPORT, UsageReport(session=self.state.session, tokens=self._tokens, **where))
            self._reported = self._tokens

    def _finish(self) -> None:
        self._process.stop()
        self._read()
        self._context.progress.activity(self._run.id, self.request.agent, None)
        if self._resumed and self._headless.lost_session in self._complaint:
            self._record.save_conversation(self._key, None)
        # A report holds the conversation's total, so the next one makes up for one that is lost.
        with contextlib.suppress(TeamgraphError):
            self._report_tokens()

    def _log_off(self) -> None:
        with contextlib.suppress(TeamgraphError):
            self._member.api.call(AGENT_LOGOFF.name, NoArguments().arguments(), timeout_s=_LOGOFF_TIMEOUT_S)


def _with_variables() -> list[str]:
    deadline_s = os.environ.get("TEAMGRAPH_HOOK_DEADLINE_S") or _HOOK_DEADLINE_S
    unset = [option for name in SESSION_VARIABLES for option in ("-u", name)]
    return ["env", *unset, "TEAMGRAPH_UNATTENDED=1", f"TEAMGRAPH_HOOK_DEADLINE_S={deadline_s}"]
