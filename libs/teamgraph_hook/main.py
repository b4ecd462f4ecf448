"""`teamgraph-hook CLIENT EVENT`: the client's payload on stdin, its own kind of reply on stdout.

A context hook never stands in the way: whatever fails, it exits 0 before its deadline. The guard is the opposite,
and denies whatever it could not check.
"""

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from teamgraph_core.autostart import LocalStack, ensure_running
from teamgraph_core.client import Unreachable
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.processes import client_process
from teamgraph_core.redaction import redact
from teamgraph_core.text import decode
from teamgraph_hook.clients import CLIENTS, adapter_for
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Moment, Reply
from teamgraph_hook.moments import prompt, start, stop, tools
from teamgraph_hook.session import Session
from teamgraph_hook.settings import deadline_s
from teamgraph_hook.wake import wait_and_wake

_HANDLERS: dict[Moment, Callable[[Session], Reply]] = {
    Moment.START: start.on_start,
    Moment.PROMPT: prompt.on_prompt,
    Moment.BEFORE_TOOL: tools.before_tool,
    Moment.AFTER_TOOL: tools.after_tool,
    Moment.NEEDS_PERSON: tools.needs_person,
    Moment.COMPACT: stop.on_compact,
    Moment.STOP: stop.on_stop,
    Moment.END: stop.on_end,
}
_CAN_TELL = (Moment.START, Moment.PROMPT)
_WRAP_UP_S = 0.12
_GUARD_LIMIT_S = 10.0


class Hook:
    def __init__(self, adapter: Adapter, moment: Moment) -> None:
        self._adapter = adapter
        self._moment = moment
        self._deadline = time.monotonic() + deadline_s()
        self._reply = self._fallback("it took too long")

    def answer(self) -> Reply:
        """The work runs in a thread that is abandoned at the limit, because not every stall can be interrupted."""
        worker = threading.Thread(target=self._work, daemon=True)
        worker.start()
        worker.join(_GUARD_LIMIT_S if self._moment is Moment.BEFORE_TOOL else deadline_s() + _WRAP_UP_S)
        return self._reply

    def wait_for_mail(self) -> int:
        with contextlib.suppress(Exception):
            if (session := self._session()) and self._adapter.can_wake():
                root, process = session.checkout.root, client_process().key
                return wait_and_wake(self._adapter, session.record, root, session.agent, process)
        return 0

    def _work(self) -> None:
        try:
            session = self._session()
            self._reply = self._handle(session) if session else Reply()
        except Exception as error:
            self._reply = self._fallback(str(error) if isinstance(error, TeamgraphError) else repr(error))

    def _session(self) -> Session | None:
        payload = json.loads(decode(sys.stdin.buffer.read()))
        if not self._adapter.is_ours(payload):
            return None
        return Session(self._adapter, self._adapter.read(self._moment, payload), self._deadline)

    def _handle(self, session: Session) -> Reply:
        if self._moment is Moment.BEFORE_TOOL:
            return _HANDLERS[self._moment](session)
        try:
            reply = _HANDLERS[self._moment](session)
        except TeamgraphError as error:
            session.failures.append(error)
            reply = Reply()
        if any(isinstance(failure, Unreachable) for failure in session.failures):
            with contextlib.suppress(TeamgraphError, OSError):
                ensure_running(session.url, wait_s=0)
        if session.failures and self._moment in _CAN_TELL and session.record.first_time("notices", ["off"]):
            return reply._replace(notice=_memory_is_off(session))
        return reply

    def _fallback(self, reason: str) -> Reply:
        if self._moment is not Moment.BEFORE_TOOL:
            return Reply()
        return Reply(
            refusal=f"Teamgraph could not check this call ({redact(reason)}). Ask a person to run `teamgraph doctor`."
        )


def _memory_is_off(session: Session) -> str:
    stack = LocalStack()
    if stack.url == session.url and stack.stopped_by_user:
        return "Teamgraph's memory is off: it was stopped with `teamgraph down`. Start it with `teamgraph up`."
    if stack.url == session.url and isinstance(session.failures[0], Unreachable) and "error" not in stack.state:
        return "Teamgraph's memory is off for a moment, while its local stack starts."
    return f"Teamgraph's memory is off for now. {redact(session.failures[0].message)} `teamgraph doctor` says more."


def main() -> NoReturn:
    client, event = [*sys.argv[1:], "", ""][:2]
    # Status 1, because clients take 2 as an order to block.
    if client not in CLIENTS:
        sys.exit(f"Usage: teamgraph-hook CLIENT EVENT, with the payload on stdin. Clients: {', '.join(CLIENTS)}.")
    adapter = adapter_for(client)
    if event not in adapter.moments:
        sys.exit(f"There is no hook {event!r} for {client}. Events: {', '.join(adapter.moments)}.")
    hook, status = Hook(adapter, adapter.moments[event]), 0
    if adapter.moments[event] is Moment.IDLE:
        status = hook.wait_for_mail()
    elif answer := adapter.write(event, hook.answer()):
        print(json.dumps(answer))
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Abandoned threads would hold up the interpreter's own shutdown.
    os._exit(status)
