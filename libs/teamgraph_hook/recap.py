"""The hook's part in telling a session where the last one stopped: when to ask, and what only git can check."""

import time
from collections.abc import Sequence

from teamgraph_core.local.locks import is_held
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import background
from teamgraph_hook.endpoints import Entry, RecapRequest
from teamgraph_hook.session import Session
from teamgraph_hook.state import SessionState
from teamgraph_hook.tasks import Task

_SHARE_FOR_WAITING = 0.3
"""Of the time that is left."""
_POLL_S = 0.01


def begin(session: Session, state: SessionState) -> None:
    """At a start, note whether the session is owed a recap. One that is resumed is owed only that of a later one."""
    event, was_under_way = session.event, bool(state.get("prompted") or state.get("had_turn"))
    # A fork has its past under another id, and a run's step is told what to do by its prompt.
    is_fork = event.resumed and not was_under_way
    state["owed_recap"] = not (event.compacted or is_fork or session.is_unattended)
    state["recap_after"] = state.get("seen", 0) if was_under_way else 0
    state["prompted"] = was_under_way or event.resumed or event.compacted


def build_request(session: Session, state: SessionState, *, first_prompt: bool = False) -> RecapRequest:
    return {
        "session": session.event.session,
        "owed": state.get("owed_recap", False),
        "after": state.get("recap_after", 0),
        "first_prompt": first_prompt,
    }


def wait_for_last_session(session: Session) -> bool:
    """Give the worker a moment to send what the agent's last session left, and return whether all of it is sent."""
    spool = background.spool_of(session)
    deadline = time.monotonic() + _SHARE_FOR_WAITING * session.time_left_s
    while spool.has_unsent_capture():
        if time.monotonic() >= deadline or not is_held(spool.lock):
            return False
        time.sleep(_POLL_S)
    return True


def without_merged(session: Session, checkout: Checkout, entries: Sequence[Entry]) -> list[Entry]:
    """Leave out a recap whose branch is merged, or of which git does not say so in time."""

    def is_open(entry: Entry) -> bool:
        if not (work := entry.get("branch_work")):
            return True
        from teamgraph_core.workspace.branches import is_closed  # Late, because only a recap needs it.

        task = Task(lambda: is_closed(checkout, work["branch"], work["tracked"], work["time"], work["files"]))
        return task.wait(session.deadline) and not task.result()

    return list(filter(is_open, entries))
