"""The process in each agent's window. It runs the client, and stays outside the sandbox to act for it."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from teamgraph_cli.calls import call
from teamgraph_cli.team.folders import agent_folder
from teamgraph_cli.team.launch import Launch
from teamgraph_cli.team.member import Member
from teamgraph_cli.team.monitor import PaneMonitor
from teamgraph_cli.team.tmux import Tmux
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.presence import AGENT_LOGOFF
from teamgraph_core.client.autostart import ensure_running
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.home import home
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.records import SessionRecord, sessions_folder
from teamgraph_hook.state import SessionState

_POLL_S = 1.0
_REFRESH_EVERY_S = 15.0
_EXIT_TIMEOUT_S = 5.0
_TERMINAL_VARIABLES = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE")
_SESSION_ID = re.compile(r"\w[\w-]{0,99}")


class AgentRunner:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        checkout = find_checkout(Path(launch.root))
        self._member = Member(checkout, launch.agent, launch.role)
        self._tmux = Tmux(checkout)
        self._folder = agent_folder(checkout, launch.agent)
        self._last_session = self._folder / f"{launch.client}-{'sandboxed' if launch.sandbox else 'plain'}.json"
        self._record: SessionRecord | None = None
        self._started_at = time.time()

    def run(self) -> int:
        launch = self._launch
        with self._member.sandboxed(self._folder, launch.client) if launch.sandbox else contextlib.nullcontext():
            try:
                session = None if launch.fresh else read_state(self._last_session).get("session")
                status = self._run_client(launch.command(session))
                if status and session and not self._session():
                    print("That conversation cannot be resumed, so a new one begins.")
                    status = self._run_client(launch.command(None))
                return status
            finally:
                with contextlib.suppress(TeamgraphError):
                    call(self._member.api, AGENT_LOGOFF, NoArguments(), timeout_s=_EXIT_TIMEOUT_S)

    def _run_client(self, command: list[str]) -> int:
        member, refreshed = self._member, time.monotonic()
        wakes_itself = self._launch.client in ("claude", "codex")
        monitor = PaneMonitor(self._tmux, os.environ["TMUX_PANE"], member.api, wakes_itself=wakes_itself)
        client = member.start(command)
        try:
            while True:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return client.wait(_POLL_S)
                with contextlib.suppress(TeamgraphError):
                    if time.monotonic() - refreshed > _REFRESH_EVERY_S:
                        refreshed = time.monotonic()
                        ensure_running(member.api.url, wait_s=0)
                        member.refresh()
                    monitor.poll(self._session())
        finally:
            client.terminate()
            try:
                client.wait(_EXIT_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                client.kill()

    def _session(self) -> SessionState:
        """Return the hooks' record of the client's current session, which is empty until they first run."""
        state = self._record.load() if self._record else SessionState()
        if state and not state.get("ended"):
            return state
        sessions = Path(sessions_folder(self._member.api.url, self._member.api.project))
        if sandbox := self._member.sandbox:
            sessions = sandbox.state / sessions.relative_to(home())
        for record in SessionRecord.all_in(str(sessions)):
            if (found := record.load()).get("seen", 0) < self._started_at:
                break
            # The agent can write these records, and the id ends up on a command line.
            if found.get("agent") == self._launch.agent and _SESSION_ID.fullmatch(record.session):
                self._record = record
                write_state(self._last_session, {"session": record.session})
                return found
        return state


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
        sys.exit(AgentRunner(launch).run())
    except (TeamgraphError, OSError) as error:
        sys.exit(f"teamgraph: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
