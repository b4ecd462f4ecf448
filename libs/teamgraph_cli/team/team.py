"""Starts and stops a checkout's agents."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from teamgraph_cli.calls import as_received
from teamgraph_cli.connection import Connection
from teamgraph_cli.installation import PYTHON_MODULE
from teamgraph_cli.project import PROJECT_GET
from teamgraph_cli.team.folders import agent_folder, running_lock, team_folder
from teamgraph_cli.team.isolation import choose_sandbox, require_bubblewrap
from teamgraph_cli.team.launch import SESSION_VARIABLES, Launch, usable_client
from teamgraph_cli.team.tmux import Tmux, Window
from teamgraph_contracts.models import NoArguments, suggest
from teamgraph_contracts.operations.presence import TEAM_STATUS, TeamStatus
from teamgraph_core.client.credentials import connect_as_agent
from teamgraph_core.errors import Conflict, Forbidden, NotFound
from teamgraph_core.local.locks import is_held, locked
from teamgraph_core.local.processes import describe
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.guard.sandbox import in_sandbox

_STOP_TIMEOUT_S = 15.0


class StartOptions(TypedDict):
    role: str | None
    """Set only if one was asked for."""
    client: str
    sandbox: bool


class Team:
    """The team of the current checkout."""

    def __init__(self) -> None:
        if in_sandbox():
            raise Forbidden("The team is run by a person, from outside the sandbox. team_status shows who is there.")
        self.checkout = find_checkout()
        self.tmux = Tmux(self.checkout)
        self._file = team_folder(self.checkout) / "team.json"

    @property
    def started(self) -> dict[str, StartOptions]:
        """The agents that were started and not stopped since, whether or not the machine has kept them running."""
        return read_state(self._file)

    def up(
        self, names: Sequence[str], client: str | None, sandbox: bool | None, *, fresh: bool
    ) -> dict[str, StartOptions]:
        """Start those that are not running, and return them. Without names, a team that was cut off is resumed."""
        declared, windows = self._declared(), self.tmux.windows()
        known = list(dict.fromkeys([*declared, *self.started]))
        if not known:
            raise NotFound("teamgraph.toml declares no agents. `teamgraph init --team` writes six.")
        for name in set(names) - set(known):
            raise NotFound(f"There is no agent {name!r}.{suggest(name, known)} `teamgraph team spawn` adds one.")
        wanted = names or (known if windows or not self.started else list(self.started))
        agents = {
            name: self._options(declared.get(name, {}), self.started.get(name, {}), client, sandbox)
            for name in wanted
            if not (name in windows and windows[name].running)
        }
        started = self._start(agents, declared, fresh=fresh)
        choose_sandbox(self.checkout, sandbox)
        return started

    def spawn(self, name: str, role: str | None, client: str | None, sandbox: bool | None) -> dict[str, StartOptions]:
        if (window := self.tmux.windows().get(name)) and window.running:
            raise Conflict(f"{name} is running already. Choose another name, or `teamgraph team close {name}` first.")
        declared = self._declared()
        if not role and name not in declared:
            raise NotFound(f"teamgraph.toml does not declare {name!r}.{suggest(name, declared)} Give it a --role.")
        options = self._options(declared.get(name, {}), {"role": role}, client, sandbox)
        return self._start({name: options}, declared, fresh=True)

    def close(self, name: str) -> None:
        """Stop one agent. Raises NotFound if it was not started and has no window."""
        if name not in self.started:
            self.window(name)
        self._stop([name])

    def down(self) -> list[str]:
        """Stop every agent, and return those that had a window."""
        running = list(self.tmux.windows())
        self._stop([*running, *self.started])
        return running

    def window(self, name: str) -> Window:
        windows = self.tmux.windows()
        if name not in windows:
            raise NotFound(f"{name} has no window.{suggest(name, windows)} Windows: {', '.join(windows) or 'none'}.")
        return windows[name]

    def status(self) -> list[dict[str, Any]]:
        """Return each agent's entry on the roster, with its client, sandbox and window."""
        agents = Connection(self.checkout, as_person=True).call(TEAM_STATUS, TeamStatus()).agents
        roster = {each.name: as_received(each) for each in agents}
        windows, started = self.tmux.windows(), self.started
        rows = []
        for name in dict.fromkeys([*self._declared(), *started]):
            window = "none" if name not in windows else "running" if windows[name].running else "exited"
            options = {key: started[name].get(key) if name in started else None for key in ("client", "sandbox")}
            rows.append({"name": name, "status": "offline", **roster.get(name, {}), **options, "window": window})
        return rows

    def _declared(self) -> dict[str, dict[str, Any]]:
        return dict(Connection(self.checkout, as_person=True).call(PROJECT_GET, NoArguments()).policy["agents"])

    def _options(
        self, declared: Mapping[str, Any], previous: Mapping[str, Any], client: str | None, sandbox: bool | None
    ) -> StartOptions:
        by_default = sys.platform == "linux" and choose_sandbox(self.checkout)
        return StartOptions(
            role=previous.get("role"),
            client=usable_client(self.checkout.root, declared.get("client") or client or previous.get("client")),
            sandbox=previous.get("sandbox", by_default) if sandbox is None else sandbox,
        )

    def _start(
        self, agents: dict[str, StartOptions], declared: dict[str, Any], *, fresh: bool
    ) -> dict[str, StartOptions]:
        # Whatever can be refused is tried first, so that the error shows here and not in a window.
        if any(options["sandbox"] for options in agents.values()):
            require_bubblewrap()
        for name, options in agents.items():
            if is_held(running_lock(self.checkout, name)) and name not in self.tmux.windows():
                raise Conflict(f"{name} is at work in `teamgraph work`. Wait for that, or start only the others.")
            connect_as_agent(self.checkout, name, options["role"])
        environment = {name: value for name, value in os.environ.items() if name not in SESSION_VARIABLES}
        with locked(self._file.with_suffix(".lock"), _STOP_TIMEOUT_S):
            for name, options in agents.items():
                if window := self.tmux.windows().get(name):
                    if window.running:
                        continue
                    self.tmux.close(window)
                arguments = declared.get(name, {}).get("client_arguments", [])
                launch = Launch(
                    str(self.checkout.root), name, arguments=arguments, fresh=fresh, environment=environment, **options
                )
                write_state(file := agent_folder(self.checkout, name) / "launch.json", launch._asdict())
                self.tmux.open(name, [*PYTHON_MODULE, "teamgraph_cli.team.runner", str(file)])
                write_state(self._file, self.started | {name: options})
        return agents

    def _stop(self, names: Sequence[str]) -> None:
        windows = [window for name, window in self.tmux.windows().items() if name in names]
        running = [window.pid for window in windows if window.running]
        for pid in running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_TIMEOUT_S
        while any(map(describe, running)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for window in windows:
            self.tmux.close(window)
        write_state(self._file, {name: options for name, options in self.started.items() if name not in names})
