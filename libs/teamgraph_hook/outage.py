"""What a context hook does when the deployment fails it."""

import contextlib

from teamgraph_core.client.autostart import LocalStack, ensure_running
from teamgraph_core.client.http import Unreachable
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_hook.session import Session


def restart_local_stack(session: Session) -> None:
    """Start the local stack if nothing answered, without waiting for it."""
    if any(isinstance(failure, Unreachable) for failure in session.failures):
        with contextlib.suppress(TeamgraphError, OSError):
            ensure_running(session.url, wait_s=0)


def notice(session: Session) -> str:
    """Return the notice that tells the person why memory is off."""
    stack, failure = LocalStack(), session.failures[0]
    if stack.url == session.url and stack.stopped_by_user:
        return "Teamgraph's memory is off: it was stopped with `teamgraph down`. Run `teamgraph up --detach`."
    if stack.url == session.url and isinstance(failure, Unreachable) and "error" not in stack.state:
        return "Teamgraph's memory is off for a moment, while its local stack starts."
    return f"Teamgraph's memory is off for now. {redact(failure.message)} `teamgraph doctor` says more."
