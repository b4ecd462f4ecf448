"""The team's tmux server, with one window for each agent."""

import hashlib
import os
import shutil
import time
from typing import NamedTuple, NoReturn

import libtmux

from teamgraph_cli.team.folders import team_folder
from teamgraph_core.errors import Unavailable
from teamgraph_core.workspace.checkout import Checkout

_SESSION = "team"


class Window(NamedTuple):
    pane: str
    pid: int
    running: bool
    """A window outlives its agent, so that its last output can be read."""


class Tmux:
    def __init__(self, checkout: Checkout) -> None:
        if not shutil.which("tmux"):
            raise Unavailable("A team runs in tmux, which is not on the PATH. Install the package of that name.")
        # A server of its own keeps the team apart from the person's sessions.
        self._socket = f"teamgraph-{hashlib.sha256(bytes(team_folder(checkout))).hexdigest()[:12]}"
        self._server = libtmux.Server(socket_name=self._socket)

    def windows(self) -> dict[str, Window]:
        """Return each agent's window. There are none when the server is not running."""
        listed = self._server.cmd("list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{pane_dead} #{@agent}").stdout
        rows = [row for row in map(str.split, listed) if len(row) == 4]
        return {agent: Window(pane, int(pid), dead == "0") for pane, pid, dead, agent in rows}

    def open(self, agent: str, command: list[str]) -> None:
        if self._server.cmd("has-session", "-t", _SESSION).returncode == 0:
            where = ["new-window", "-t", f"{_SESSION}:"]
        else:
            where = ["new-session", "-s", _SESSION, "-x", "160", "-y", "48"]
        # The window is set up before its command starts, which may end at once.
        (pane,) = self._run(*where, "-d", "-n", agent, "-P", "-F", "#{pane_id}", "cat")
        self._run("set-option", "-p", "-t", pane, "remain-on-exit", "on")
        self._run("set-option", "-p", "-t", pane, "@agent", agent)
        self._run("respawn-pane", "-k", "-t", pane, *command)

    def close(self, window: Window) -> None:
        self._server.cmd("kill-pane", "-t", window.pane)

    def attach(self, window: Window | None) -> NoReturn:
        if window:
            self._run("select-window", "-t", window.pane)
        os.execvp("tmux", ["tmux", "-L", self._socket, "attach-session", "-t", _SESSION])

    def screen(self, pane: str) -> str:
        return "\n".join(self._run("capture-pane", "-p", "-J", "-t", pane))

    def seconds_since_keypress(self, pane: str) -> float:
        """Return how long ago a person last pressed a key while looking at this pane."""
        clients = map(str.split, self._run("list-clients", "-F", "#{pane_id} #{client_activity}"))
        return time.time() - max((int(pressed) for shown, pressed in clients if shown == pane), default=0)

    def paste(self, pane: str, text: str) -> None:
        """Paste text. It is not typed, because a dialog takes a typed letter for an answer."""
        self._run("set-buffer", "-b", pane, text)
        self._run("paste-buffer", "-d", "-p", "-b", pane, "-t", pane)

    def press_enter(self, pane: str) -> None:
        self._run("send-keys", "-t", pane, "Enter")

    def _run(self, *arguments: str) -> list[str]:
        done = self._server.cmd(*arguments)
        if done.returncode:
            raise Unavailable(f"tmux {arguments[0]} failed: {' '.join(done.stderr)}")
        return done.stdout
