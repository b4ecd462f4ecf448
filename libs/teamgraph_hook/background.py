"""Hands slow work to a process of its own, so that no hook waits for it."""

import os
import sys
from collections.abc import Sequence
from typing import Literal

from teamgraph_core.local.locks import is_held
from teamgraph_core.local.processes import client_process, detach
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.capture.spool import Job, JobKind, Spool
from teamgraph_hook.events import Moment
from teamgraph_hook.session import Session, identity_of
from teamgraph_hook.settings import may_wake

_BATCH_SIZE = 50


def spool_of(session: Session) -> Spool:
    return Spool(session.record.folder, identity_of(session.agent))


def add_job(session: Session, kind: JobKind) -> None:
    spool_of(session).add(kind, {"session": session.event.session, "root": session.checkout.folder})


def add_index_job(session: Session, checkout: Checkout, paths: Sequence[str] = (), *, everything: bool = False) -> str:
    """Queue these paths for indexing, with whatever else changed in the checkout, and return the job's file."""
    job = Job(session=session.event.session, root=checkout.folder, paths=list(paths), everything=everything)
    return spool_of(session).add("index", job)


def start_worker(session: Session, *, can_wait: bool = False) -> None:
    """Have the spool emptied. Jobs that can wait are sent in batches, which spares most tool calls a process."""
    spool = spool_of(session)
    waiting = spool.count()
    is_due = waiting > 0 and (not can_wait or waiting % _BATCH_SIZE == 0)
    if is_due and not is_held(spool.lock):
        _start(session, "work")


def start_waiter(session: Session) -> None:
    """Wait for mail on behalf of a client that is woken from outside. One that has an idle hook waits in that."""
    adapter = session.adapter
    needs_waiter = may_wake() and adapter.can_wake() and Moment.IDLE not in adapter.moments.values()
    if needs_waiter and not is_held(session.record.waiter_lock):
        _start(session, "wait")


def _start(session: Session, role: Literal["work", "wait"]) -> None:
    # -P keeps the modules of whatever repository we are in off the path.
    worker = [sys.executable, "-P", "-m", "teamgraph_hook.worker"]
    arguments = [role, session.adapter.name, session.event.session, client_process().key]
    environment = os.environ | {"TEAMGRAPH_URL": session.url, "TEAMGRAPH_AGENT": session.agent}
    detach([*worker, *arguments], environment, session.home.folder)
