"""Hands slow work to a process of its own, so that no hook waits for it."""

import contextlib
import os
import sys
from collections.abc import Sequence

from teamgraph_core.errors import Busy
from teamgraph_core.local.locks import is_held
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.events import Moment, Payload
from teamgraph_hook.session import Session

_GATHERED = 50


def spool_of(session: Session) -> Spool:
    return Spool(session.record.folder, session.identity)


def add_index_job(session: Session, checkout: Checkout, paths: Sequence[str] = (), *, everything: bool = False) -> str:
    """Have these paths indexed, with whatever else changed in the checkout. Return the job's file."""
    job = {"session": session.event.session, "root": checkout.folder, "paths": paths, "everything": everything}
    return spool_of(session).add("index", job)


def add_activity(session: Session, checkout: Checkout, activity: Payload) -> None:
    with contextlib.suppress(Busy):
        spool_of(session).add_call("activity", "activity_record", activity, checkout.folder)


def queue(session: Session, kind: str) -> None:
    """Put a job on disk, and have it done."""
    spool_of(session).add(kind, {"session": session.event.session, "root": session.checkout.folder})
    start_worker(session)


def start_worker(session: Session, *, can_wait: bool = False) -> None:
    """Jobs that can wait are left to gather, which spares most tool calls a second process."""
    waiting = spool_of(session).count()
    if waiting and not (can_wait and waiting % _GATHERED) and not is_held(spool_of(session).lock):
        _start(session, "work")


def start_waiter(session: Session) -> None:
    """For a client that is woken from outside. One that has an idle hook waits in that."""
    adapter = session.adapter
    if adapter.can_wake() and Moment.IDLE not in adapter.moments.values() and not is_held(session.record.waiter_lock):
        _start(session, "wait")


def _start(session: Session, role: str) -> None:
    from teamgraph_core.local.processes import client_process, detach

    # -P keeps the modules of whatever repository we are in off the path.
    worker = [sys.executable, "-P", "-m", "teamgraph_hook.worker"]
    arguments = [role, session.adapter.name, session.event.session, client_process().key]
    environment = os.environ | {"TEAMGRAPH_URL": session.url, "TEAMGRAPH_AGENT": session.agent}
    detach([*worker, *arguments], environment, session.home.folder)
