"""The process in each agent's window. It runs the client, and stays outside the sandbox to act for it."""

import contextlib
import os
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

from teamgraph_cli.calls import call
from teamgraph_cli.team.assignments import place_of_work, request_to
from teamgraph_cli.team.conversations import Conversation, forget_conversations
from teamgraph_cli.team.due_jobs import start_due_jobs
from teamgraph_cli.team.folders import agent_folder, running_lock
from teamgraph_cli.team.launch import Launch
from teamgraph_cli.team.member import Member
from teamgraph_cli.team.monitor import PaneMonitor
from teamgraph_cli.team.tmux import Tmux
from teamgraph_cli.wiring.edits import is_wired
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.messages import MESSAGE_WATCH, MessageWatch
from teamgraph_contracts.operations.presence import AGENT_LOGOFF
from teamgraph_contracts.operations.shipping import RUN_CHANGES, RunChanges
from teamgraph_contracts.operations.workflow import MAX_CHANGED_FILES, WORKFLOW, Run, WorkflowCall
from teamgraph_core.client.autostart import ensure_running
from teamgraph_core.errors import Forbidden, TeamgraphError
from teamgraph_core.local.locks import locked
from teamgraph_core.local.state_files import read_state
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.fingerprints import working_changes
from teamgraph_core.workspace.run_worktrees import read_marker

_POLL_S = 1.0
_JOBS_EVERY_S = 3.0
_REFRESH_EVERY_S = 15.0
_EXIT_TIMEOUT_S = 5.0
_TERMINAL_VARIABLES = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE")
_RESET_TERMINAL = "\x1bc"


class AgentRunner:
    """Runs the client where the agent has work: in the checkout, or in a run's worktree.

    An orchestrator stays in the checkout, so that the person who talks to it keeps the conversation.
    """

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._checkout = find_checkout(Path(launch.root))
        self._member = Member(self._checkout, launch.agent, launch.role)
        self._tmux = Tmux(self._checkout)
        self._folder = agent_folder(self._checkout, launch.agent)
        self._due_at: dict[str, float] = {}

    def run(self) -> int:
        if self._launch.fresh:
            forget_conversations(self._launch, self._folder)
        terminal = termios.tcgetattr(0)
        try:
            self._member = self._next_member() or self._member
            while isinstance(outcome := self._work(), Member):
                self._member = outcome
                termios.tcsetattr(0, termios.TCSAFLUSH, terminal)
                print(f"{_RESET_TERMINAL}{outcome.name} goes on in {outcome.workplace.folder}.", flush=True)
            return outcome
        finally:
            with contextlib.suppress(TeamgraphError):
                call(self._member.api, AGENT_LOGOFF, NoArguments(), timeout_s=_EXIT_TIMEOUT_S)

    def _work(self) -> int | Member:
        """Run the client in one place. Return its exit status, or else the agent as it is to work next."""
        launch, member = self._launch, self._member
        with member.sandboxed(self._folder, launch.client) if launch.sandbox else contextlib.nullcontext():
            conversation = Conversation(launch, member)
            session = conversation.last_session()
            outcome = self._run_client(session, conversation)
            if isinstance(outcome, int) and outcome and session and not conversation.state():
                print("That conversation cannot be resumed, so a new one begins.")
                outcome = self._run_client(None, conversation)
            return outcome

    def _run_client(self, session: str | None, conversation: Conversation) -> int | Member:
        member, worktrees = self._member, self._member.worktrees_folder()
        may_move = not member.role.orchestrator and bool(worktrees or member.run)
        # The client's own wake-up would begin the turn before the agent is where the mail sends it.
        wakes_itself = self._launch.client in ("claude", "codex") and not may_move
        monitor = PaneMonitor(self._tmux, os.environ["TMUX_PANE"], member.api, wakes_itself=wakes_itself)
        monitor.repeat(request_to(member.name, member.run))
        command = self._launch.command(session, worktrees if member.role.orchestrator else None)
        client = member.start(command, variables={"TEAMGRAPH_WAKE": "off"} if may_move else {})
        self._due_at["refresh"] = time.monotonic() + _REFRESH_EVERY_S
        try:
            while True:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return client.wait(_POLL_S)
                with contextlib.suppress(TeamgraphError, OSError):
                    self._do_chores()
                with contextlib.suppress(TeamgraphError):
                    monitor.observe(state := conversation.state())
                    if monitor.is_unattended() and (moved := self._next_member()):
                        return moved
                    monitor.wake_if_due(state)
        finally:
            _stop(client)

    def _do_chores(self) -> None:
        member = self._member
        if self._is_due("refresh", _REFRESH_EVERY_S):
            ensure_running(member.api.url, wait_s=0)
            member.refresh()
            if member.run:
                self._report_changes(member.run.id)
        if self._is_due("jobs", _JOBS_EVERY_S):
            start_due_jobs(self._checkout, self._runs())

    def _is_due(self, chore: str, every_s: float) -> bool:
        if is_due := time.monotonic() >= self._due_at.get(chore, 0):
            self._due_at[chore] = time.monotonic() + every_s
        return is_due

    def _report_changes(self, run_id: int) -> None:
        """Say which files the run has changed so far, so that runs that change the same ones are told early."""
        member = self._member
        (run,) = call(member.api, WORKFLOW, WorkflowCall(id=run_id)).runs
        if run.base and request_to(member.name, run):
            paths = sorted(run.changes(working_changes(member.workplace.root, run.base)))
            call(member.api, RUN_CHANGES, RunChanges(id=run_id, paths=paths[:MAX_CHANGED_FILES]))

    def _next_member(self) -> Member | None:
        """Return the agent as it is to work next, or None if its client can go on as it is."""
        member = self._member
        if member.role.orchestrator or not (member.run or member.worktrees_folder()):
            return None
        runs = [run for run in self._runs() if not run.worktree or self._can_work_in(Path(run.worktree))]
        unread = call(member.api, MESSAGE_WATCH, MessageWatch()).messages if member.run else []
        run = place_of_work(member.name, member.run, runs, unread)
        if (run and run.id) == (member.run and member.run.id):
            has_new_step = request_to(member.name, run) in [message.id for message in unread]
            if not (has_new_step and member.sandbox and member.sandbox.is_outdated()):
                return None
        return Member(self._checkout, member.name, self._launch.role, run)

    def _can_work_in(self, worktree: Path) -> bool:
        is_ours = find_checkout(worktree).common_git_folder == self._checkout.common_git_folder
        return is_ours and read_marker(worktree) is not None and is_wired(worktree, self._launch.client)

    def _runs(self) -> list[Run]:
        try:
            return call(self._member.api, WORKFLOW, WorkflowCall()).runs
        except Forbidden:
            return []  # The role lacks the toolset, so no run asks it.


def _stop(client: subprocess.Popen[bytes]) -> None:
    """End a client. Some are only a launcher, so the signal goes to the window's whole process group."""
    if client.poll() is not None:
        return
    handler = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(os.getpid(), signal.SIGTERM)
    signal.signal(signal.SIGTERM, handler)
    try:
        client.wait(_EXIT_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        client.kill()
        client.wait()


def _exit_on_signal(*_: object) -> None:
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    sys.exit(0)


def main(file: Path) -> None:
    launch = Launch(**read_state(file))
    file.unlink()  # It holds the keys to the models.
    terminal = {name: os.environ[name] for name in _TERMINAL_VARIABLES if name in os.environ}
    os.environ.clear()
    os.environ.update(launch.environment | terminal)
    # Ctrl-C is meant for the client. A handler, unlike ignoring the signal, is not inherited.
    signal.signal(signal.SIGINT, lambda *_: None)
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, _exit_on_signal)
    try:
        with locked(running_lock(find_checkout(launch.root), launch.agent), _EXIT_TIMEOUT_S):
            sys.exit(AgentRunner(launch).run())
    except TimeoutError:
        sys.exit(f"teamgraph: {launch.agent} is at work in `teamgraph work`. Start it again when that is done.")
    except (TeamgraphError, OSError) as error:
        sys.exit(f"teamgraph: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
