"""Watches an agent's window: says when it waits for a person, and wakes it for mail when its client does not.

A wake-up marks nothing as read. The sender sees `stored` until the agent itself fetches the message.
"""

import re
import termios
import time

from teamgraph_cli.calls import call
from teamgraph_cli.team.tmux import Tmux
from teamgraph_contracts.operations.messages import MESSAGE_WATCH, MessageWatch
from teamgraph_contracts.operations.presence import TEAM_STATUS, AgentStatus, TeamStatus
from teamgraph_core.client.http import Client
from teamgraph_hook.events import WAKE_CALL
from teamgraph_hook.state import SessionState

_DIALOG = re.compile(
    r"^[\s│]*[❯›●>] \d\. \S.*\n(.*\n){0,4}?[\s│]*\d\. \S|^[\s│]*1\. \S.*\n(.*\n){0,4}?[\s│]*[❯›●>] \d\. \S"
    r"|enter to (confirm|continue|select)|do you want to proceed",
    re.MULTILINE | re.IGNORECASE,
)
_DIALOG_LINES = 25
_SETTLED_S = 1.5
_STUCK_S = 5.0
_INTERRUPTED_S = 60.0
_CLIENT_WAKE_UP_S = 10.0
_KEYBOARD_IDLE_S = 30.0
_ECHO_TIMEOUT_S = 5.0
_INPUT_LINES = 8
_ENTER_RETRIES = 5


class PaneMonitor:
    def __init__(self, tmux: Tmux, pane: str, client: Client, *, wakes_itself: bool) -> None:
        self._tmux = tmux
        self._pane = pane
        self._client = client
        self._head_start_s = _CLIENT_WAKE_UP_S if wakes_itself else 0.0
        self._screen, self._unchanged_since = "", time.monotonic()
        self._screen_that_ignored_paste: str | None = None
        self._is_blocked = False
        self._is_idle = False
        self._repeated = 0
        self._woken_for = 0
        self._entered_at, self._enter_retries = 0.0, 0
        self._backlog: int | None = None
        self._due: float | None = None

    def repeat(self, message: int) -> None:
        """Wake the agent for this message even if it has read it, as in the conversation that it has just left."""
        self._repeated = message

    def observe(self, session: SessionState) -> None:
        """Call this every second or so, with the hooks' record of the session. Raises a TeamgraphError."""
        now, screen = time.monotonic(), self._tmux.screen(self._pane)
        if screen != self._screen:
            self._screen, self._unchanged_since = screen, now
        status, unchanged_s = session.get("status", "idle"), now - self._unchanged_since
        shows_dialog = bool(_DIALOG.search("\n".join(screen.rstrip().splitlines()[-_DIALOG_LINES:]) + "\n"))
        # Between turns, what the agent last said may look like a dialog. Only a wake-up that bounces off proves one.
        is_stuck = shows_dialog and (not session or (status == "busy" and unchanged_s >= _STUCK_S))
        self._report(is_stuck or screen == self._screen_that_ignored_paste, status)
        # A turn that a person interrupts ends without a hook, but a working client never keeps its screen still.
        is_idle = unchanged_s >= _SETTLED_S if status == "idle" else unchanged_s >= _INTERRUPTED_S and not shows_dialog
        self._is_idle = is_idle and not self._is_blocked

    def is_unattended(self) -> bool:
        """Return whether the client was between turns when last observed, and no person is typing in its window."""
        return self._is_idle and self._tmux.seconds_since_keypress(self._pane) > _KEYBOARD_IDLE_S

    def wake_if_due(self, session: SessionState) -> None:
        """Call this after `observe`. Raises a TeamgraphError."""
        now = time.monotonic()
        self._enter_again_if_ignored(session)
        if not (self._is_idle and (newest := max(self._newest_unhandled_mail(session), self._repeated))):
            self._due = None
        elif self._due is None:
            # The client's own wake-up gets the first try, except for mail that came before the session.
            self._due = now + (self._head_start_s if session and newest > (self._backlog or 0) else 0)
        elif now >= self._due and self.is_unattended():
            self._wake(newest)

    def _enter_again_if_ignored(self, session: SessionState) -> None:
        """A client that is still starting shows a pasted wake-up in its input line, but drops the Enter."""
        if session.get("had_turn") and session.get("seen", 0) > self._entered_at:
            self._enter_retries = 0
        bottom = "\n".join([line for line in self._screen.splitlines() if line.strip()][-_INPUT_LINES:]) + "\n"
        is_unsent = _mark(self._woken_for) in bottom and not _DIALOG.search(bottom)
        if self._enter_retries and is_unsent and time.time() - self._entered_at > _STUCK_S and self.is_unattended():
            self._press_enter(self._enter_retries - 1)

    def _press_enter(self, retries: int) -> None:
        self._entered_at, self._enter_retries = time.time(), retries
        self._tmux.press_enter(self._pane)

    def _report(self, is_blocked: bool, status: AgentStatus) -> None:
        if is_blocked != self._is_blocked:
            waiting = TeamStatus(status="blocked", doing="waiting for a person to answer a question in its window")
            call(self._client, TEAM_STATUS, waiting if is_blocked else TeamStatus(status=status))
            self._is_blocked = is_blocked

    def _newest_unhandled_mail(self, session: SessionState) -> int:
        """Return the id of the newest mail that no turn has dealt with, or 0."""
        told = session.get("mail_told", 0)
        # What a session is told as it starts begins no turn.
        if session and self._backlog is None:
            self._backlog = 0 if session.get("status") != "idle" or session.get("mail_woke") else told
        handled = self._woken_for if self._woken_for < (self._backlog or 0) else max(told, self._woken_for)
        unread = [each.id for each in call(self._client, MESSAGE_WATCH, MessageWatch(newer_than=handled)).messages]
        return max((id for id in unread if id > told or id <= (self._backlog or 0)), default=0)

    def _wake(self, newest: int) -> None:
        """Paste a wake-up. Enter would accept a dialog, so it is pressed only once the words show in an input line."""
        if termios.tcgetattr(0)[3] & termios.ECHO:
            return  # The client has not taken over the terminal yet.
        mark = _mark(newest)
        self._tmux.paste(self._pane, f"{WAKE_CALL} Read it with message_wait. {mark}")
        deadline = time.monotonic() + _ECHO_TIMEOUT_S
        while time.monotonic() < deadline:
            # The pause also keeps a client from taking the Enter for a part of the paste.
            time.sleep(0.5)
            if self._tmux.screen(self._pane).count(mark) > self._screen.count(mark):
                self._press_enter(_ENTER_RETRIES)
                self._woken_for, self._repeated = newest, 0
                return
        self._screen_that_ignored_paste = self._screen


def _mark(message: int) -> str:
    return f"(#{message})"
