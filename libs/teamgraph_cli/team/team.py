"""Starting and stopping a checkout's agents."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any

from teamgraph_cli.connection import Connection
from teamgraph_cli.team.errands import in_sandbox
from teamgraph_cli.team.launch import Launch, usable_client
from teamgraph_cli.team.places import agent_folder, team_folder
from teamgraph_cli.team.sandbox import require_bubblewrap
from teamgraph_cli.team.terminal import Terminal, Window
from teamgraph_contracts.models import suggest
from teamgraph_core.client.credentials import connect_as_agent
from teamgraph_core.errors import Conflict, Forbidden, NotFound
from teamgraph_core.local.locks import locked
from teamgraph_core.local.processes import describe
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import Checkout

Choices = dict[str, Any]
"""How an agent was started: its `role` if one was asked for, its `client`, and whether in the `sandbox`."""

_STOP_S = 15.0
# Those of a client that this command is run from would make each agent take itself for a part of that session.
_OF_ANOTHER_SESSION = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR")


class Team:
    def __init__(self, checkout: Checkout) -> None:
        if in_sandbox():
            raise Forbidden("The team is run by a person, from outside the sandbox. team_status shows who is there.")
        self.checkout = checkout
        self.terminal = Terminal(checkout)
        self._file = team_folder(checkout) / "team.json"

    @property
    def started(self) -> dict[str, Choices]:
        """The agents that were started and not stopped since, whether or not the machine has kept them running."""
        return read_state(self._file)

    def up(self, names: Sequence[str], client: str | None, sandbox: bool | None, *, fresh: bool) -> dict[str, Choices]:
        """Start those that are not running, and return them. Without names, a team that was cut off is resumed."""
        declared, windows = self._declared(), self.terminal.windows()
        known = list(dict.fromkeys([*declared, *self.started]))
        if not known:
            raise NotFound("teamgraph.toml declares no agents. `teamgraph init --team` writes six.")
        for name in set(names) - set(known):
            raise NotFound(f"There is no agent {name!r}.{suggest(name, known)} `teamgraph team spawn` adds one.")
        wanted = names or (known if windows or not self.started else list(self.started))
        choices = {
            name: self._choices(declared.get(name, {}), self.started.get(name, {}), client, sandbox)
            for name in wanted
            if not (name in windows and windows[name].running)
        }
        return self._start(choices, declared, fresh=fresh)

    def spawn(self, name: str, role: str | None, client: str | None, sandbox: bool | None) -> dict[str, Choices]:
        if (window := self.terminal.windows().get(name)) and window.running:
            raise Conflict(f"{name} is running already. Choose another name, or `teamgraph team close {name}` first.")
        declared = self._declared()
        if not role and name not in declared:
            raise NotFound(f"teamgraph.toml does not declare {name!r}.{suggest(name, declared)} Give it a --role.")
        choices = self._choices(declared.get(name, {}), {"role": role}, client, sandbox)
        return self._start({name: choices}, declared, fresh=True)

    def stop(self, names: Sequence[str]) -> None:
        """Their mail and their conversations are kept."""
        windows = [window for name, window in self.terminal.windows().items() if name in names]
        running = [window.pid for window in windows if window.running]
        for pid in running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_S
        while any(map(describe, running)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for window in windows:
            self.terminal.close(window)
        write_state(self._file, {name: choices for name, choices in self.started.items() if name not in names})

    def window(self, name: str) -> Window:
        windows = self.terminal.windows()
        if name not in windows:
            raise NotFound(f"{name} has no window.{suggest(name, windows)} Windows: {', '.join(windows) or 'none'}.")
        return windows[name]

    def status(self) -> list[dict[str, Any]]:
        roster = {
            each["name"]: each for each in Connection(self.checkout, as_person=True).call("team_status")["agents"]
        }
        windows, started = self.terminal.windows(), self.started
        rows = []
        for name in dict.fromkeys([*self._declared(), *started]):
            window = "none" if name not in windows else "running" if windows[name].running else "exited"
            how = {key: started.get(name, {}).get(key) for key in ("client", "sandbox")}
            rows.append({"name": name, "status": "offline", **roster.get(name, {}), **how, "window": window})
        return rows

    def _declared(self) -> dict[str, dict[str, Any]]:
        return dict(Connection(self.checkout, as_person=True).call("project_get")["policy"]["agents"])

    def _choices(self, declared: dict[str, Any], before: Choices, client: str | None, sandbox: bool | None) -> Choices:
        return {
            "role": before.get("role"),
            "client": usable_client(self.checkout.root, declared.get("client") or client or before.get("client")),
            "sandbox": before.get("sandbox", sys.platform == "linux") if sandbox is None else sandbox,
        }

    def _start(self, agents: dict[str, Choices], declared: dict[str, Any], *, fresh: bool) -> dict[str, Choices]:
        # Whatever can be refused is tried first, so that the error shows here and not in a window.
        if any(choices["sandbox"] for choices in agents.values()):
            require_bubblewrap()
        for name, choices in agents.items():
            connect_as_agent(self.checkout, name, choices["role"])
        environment = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_SESSION}
        with locked(self._file.with_suffix(".lock"), _STOP_S):
            for name, choices in agents.items():
                if window := self.terminal.windows().get(name):
                    if window.running:
                        continue
                    self.terminal.close(window)
                arguments = declared.get(name, {}).get("client_arguments", [])
                launch = Launch(
                    str(self.checkout.root), name, arguments=arguments, fresh=fresh, environment=environment, **choices
                )
                write_state(file := agent_folder(self.checkout, name) / "launch.json", launch._asdict())
                self.terminal.open(name, [sys.executable, "-P", "-m", "teamgraph_cli.team.attendant", str(file)])
                write_state(self._file, self.started | {name: choices})
        return agents
