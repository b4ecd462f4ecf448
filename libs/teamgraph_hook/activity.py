"""Queues what a session did with files and commands, under its capture mode."""

import contextlib
import time
from collections.abc import Mapping, Sequence

from teamgraph_core.errors import Busy
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import background
from teamgraph_hook.capture.mode import PAUSED, lane_of, session_mode
from teamgraph_hook.endpoints import ACTIVITY_RECORD, Activity
from teamgraph_hook.session import Session
from teamgraph_hook.state import SessionState

MAX_PATHS = 200
MAX_COMMAND_CHARACTERS = 20_000


def add_program_edits(session: Session, state: SessionState, changed: Mapping[Checkout, list[str]]) -> None:
    """Queue the files that a turn's commands changed, unless they may have changed under another capture mode."""
    if set(state.get("modes_used", [])) == {session_mode(session.record.folder, state)}:
        for checkout, paths in changed.items():
            # When they changed is not known, so they are dated to the start of the work.
            add_activity(session, state, checkout, edited=paths, when=state.get("work_began", 0))
            background.start_worker(session)


def add_activity(
    session: Session,
    state: SessionState,
    checkout: Checkout,
    *,
    when: float,
    read: Sequence[str] = (),
    edited: Sequence[str] = (),
    command: str | None = None,
) -> bool:
    """Queue what was done in one worktree, and return False if capture is paused. `command` is the event's."""
    mode = session_mode(session.record.folder, state)
    state["modes_used"] = sorted({*state.get("modes_used", []), mode})
    if mode == PAUSED:
        return False
    activity = Activity(
        session=session.event.session,
        lane=lane_of(mode),
        read=list(read),
        edited=list(edited[:MAX_PATHS]),
        commands=[command[:MAX_COMMAND_CHARACTERS]] if command else [],
        exit_code=session.event.exit_code if command and len(command) <= MAX_COMMAND_CHARACTERS else None,
        branch=checkout.branch,
        time=f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(when))}.{int(when % 1 * 1e6):06}Z",
    )
    with contextlib.suppress(Busy):
        background.spool_of(session).add_call("activity", ACTIVITY_RECORD, activity, checkout.folder)
    return True
