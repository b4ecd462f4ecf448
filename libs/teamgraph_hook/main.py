"""`teamgraph-hook CLIENT EVENT`: the client's payload on stdin, its own kind of reply on stdout.

A context hook never stands in the way: whatever fails, it exits 0 before its deadline. The guard is the opposite,
and denies whatever it could not check. Start-up is most of a hook's time, so each imports only what it needs.
"""

import contextlib
import gc
import json
import os
import sys
import time
from typing import TYPE_CHECKING, NoReturn

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.text import decode
from teamgraph_hook.clients import CLIENTS, adapter_for
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Moment, Reply

if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # The same functions, without a millisecond spent on making enums.

_GUARD_LIMIT_S = 10


class _OutOfTime(BaseException):
    """No Exception, so that nothing on the way takes it for a failure of its own and carries on."""


def main() -> NoReturn:
    started = time.monotonic()
    gc.disable()  # Nothing needs collecting in a life this short.
    client, name = [*sys.argv[1:], "", ""][:2]
    # Status 1, because clients take 2 as an order to block.
    if client not in CLIENTS:
        sys.exit(f"Usage: teamgraph-hook CLIENT EVENT, with the payload on stdin. Clients: {', '.join(CLIENTS)}.")
    adapter = adapter_for(client)
    if name not in adapter.moments:
        sys.exit(f"There is no hook {name!r} for {client}. Events: {', '.join(adapter.moments)}.")
    moment, reply, status = adapter.moments[name], Reply(), 0
    if moment is Moment.BEFORE_TOOL:
        reply = _guard(adapter)
    else:
        from teamgraph_hook import answering

        if moment is Moment.IDLE:
            gc.enable()
            status = answering.wait_for_mail(adapter, lambda: _event(adapter, moment))
        else:
            reply = answering.answer(adapter, moment, lambda: _event(adapter, moment), started)
    with contextlib.suppress(OSError):
        if answer := adapter.write(name, reply):
            print(json.dumps(answer), flush=True)
        sys.stderr.flush()
    # Abandoned threads would hold up the interpreter's own shutdown.
    os._exit(status)


def _event(adapter: Adapter, moment: Moment) -> Event | None:
    payload = json.loads(decode(sys.stdin.buffer.read()))
    return adapter.read(moment, payload) if adapter.is_ours(payload) else None


def _guard(adapter: Adapter) -> Reply:
    def give_up(*_: object) -> NoReturn:
        raise _OutOfTime("it took too long")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_GUARD_LIMIT_S)
    try:
        from teamgraph_hook.guard.hook import guard

        return guard(adapter, event) if (event := _event(adapter, Moment.BEFORE_TOOL)) else Reply()
    except (Exception, _OutOfTime) as error:
        from teamgraph_core.redaction import redact

        reason = redact(str(error) if isinstance(error, TeamgraphError | OSError | _OutOfTime) else repr(error))
        return Reply(refusal=f"Teamgraph could not check this call ({reason}). Ask a person to run `teamgraph doctor`.")
    finally:
        signal.alarm(0)
