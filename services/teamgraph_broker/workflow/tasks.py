"""Keeps a task on the board in step with the run that does it."""

import contextlib

from teamgraph_broker.board import claims
from teamgraph_broker.board.records import HELD, TASKS
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow.records import RunRecord, active_runs
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.board import TaskStatus
from teamgraph_core.errors import Conflict


def link(tx: Transaction, caller: Caller, run: RunRecord, id: int) -> RunRecord:
    """Return the run with the task, unsaved. Raises Conflict unless the caller holds it and no other run has it."""
    task = TASKS.find(tx, id)
    if task.status not in HELD or task.assignee != caller.name:
        raise Conflict(f"You do not hold task {id}, so claim it first. {claims.describe_holder(task)}")
    for other in active_runs(tx):
        if other.task == id and other.id != run.id and other.status != "cancelled":
            raise Conflict(f"Task {id} follows run {other.id} already.")
    return run.replace(task=id, task_lease=task.lease)


def follow(tx: Transaction, run: RunRecord, status: TaskStatus, news: str) -> None:
    """Give the run's task a status, unless somebody has closed it or taken it over."""
    task = tx.get(TASKS.open, run.task) if run.task else None
    if task is None or task.assignee is None or task.status not in HELD or task.lease != run.task_lease:
        return
    if task.status != status:
        holder = Caller(kind="person", name=task.assignee)
        # A task that has gained an open subtask stays with its holder, and must not hold up the run.
        with contextlib.suppress(Conflict):
            claims.set_status(tx, holder, task, status, f"run {run.id} {news}")
