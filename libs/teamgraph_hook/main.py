"""`teamgraph-hook CLIENT EVENT` reads the client's payload on stdin, and writes a reply in the client's format.

A context hook never blocks the client: whatever fails, it exits 0 by its deadline. The guard does the opposite, and
denies whatever it could not check. Neither imports the other's modules.
"""

import contextlib
import gc
import json
import os
import sys
import time
from functools import partial
from typing import NoReturn

from teamgraph_core.errors import TeamgraphError
from teamgraph_hook.clients import CLIENTS, adapter_for
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Moment, Reply

_GUARD_LIMIT_S = 10


class _OutOfTime(BaseException):
    """It is no Exception, so that no handler inside the guard catches it and carries on."""


def main() -> NoReturn:
    started = time.monotonic()
    gc.disable()  # The process is too short-lived to need it.
    client, event_name = [*sys.argv[1:], "", ""][:2]
    # These exit with status 1, because clients take 2 as an order to block.
    if client not in CLIENTS:
        sys.exit(f"Usage: teamgraph-hook CLIENT EVENT, with the payload on stdin. Clients: {', '.join(CLIENTS)}.")
    adapter = adapter_for(client)
    if event_name not in adapter.moments:
        sys.exit(f"There is no hook {event_name!r} for {client}. Events: {', '.join(adapter.moments)}.")
    moment, reply, status = adapter.moments[event_name], Reply(), 0
    if moment is Moment.BEFORE_TOOL:
        reply = _guard(adapter)
    elif moment is Moment.IDLE:
        from teamgraph_hook.wake import run_idle_hook

        gc.enable()
        status = run_idle_hook(adapter, partial(_read_event, adapter, moment))
    else:
        from teamgraph_hook.runner import run_context_hook

        reply = run_context_hook(adapter, moment, partial(_read_event, adapter, moment), started)
    with contextlib.suppress(OSError):
        if output := adapter.write(event_name, reply):
            print(json.dumps(output), flush=True)
        sys.stderr.flush()
    # Abandoned threads would hold up the interpreter's own shutdown.
    os._exit(status)


def _read_event(adapter: Adapter, moment: Moment) -> Event | None:
    payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"))
    return adapter.read(moment, payload) if adapter.is_ours(payload) else None


def _guard(adapter: Adapter) -> Reply:
    import signal

    def give_up(*_: object) -> NoReturn:
        raise _OutOfTime("it took too long")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_GUARD_LIMIT_S)
    try:
        from teamgraph_hook.guard.hook import guard

        event = _read_event(adapter, Moment.BEFORE_TOOL)
        return guard(adapter, event) if event else Reply()
    except (Exception, _OutOfTime) as error:
        from teamgraph_core.redaction import redact

        reason = redact(str(error) if isinstance(error, TeamgraphError | OSError | _OutOfTime) else repr(error))
        return Reply(refusal=f"Teamgraph could not check this call ({reason}). Ask a person to run `teamgraph doctor`.")
    finally:
        signal.alarm(0)
