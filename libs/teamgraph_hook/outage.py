"""What a context hook does about a deployment that failed it: bring a local stack back, and tell the person once."""

import contextlib

from teamgraph_core.client.autostart import LocalStack, ensure_running
from teamgraph_core.client.http import Unreachable
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_hook.events import Moment
from teamgraph_hook.session import Session

_CAN_TELL = (Moment.START, Moment.PROMPT)


def attend_to(session: Session) -> str:
    """Returns the notice, if one is due."""
    if any(isinstance(failure, Unreachable) for failure in session.failures):
        with contextlib.suppress(TeamgraphError, OSError):
            ensure_running(session.url, wait_s=0)
    is_due = session.event.moment in _CAN_TELL and session.record.first_time("notices", ["off"])
    return _memory_is_off(session) if is_due else ""


def _memory_is_off(session: Session) -> str:
    stack = LocalStack()
    if stack.url == session.url and stack.stopped_by_user:
        return "Teamgraph's memory is off: it was stopped with `teamgraph down`. Run `teamgraph up --detach`."
    if stack.url == session.url and isinstance(session.failures[0], Unreachable) and "error" not in stack.state:
        return "Teamgraph's memory is off for a moment, while its local stack starts."
    return f"Teamgraph's memory is off for now. {redact(session.failures[0].message)} `teamgraph doctor` says more."
