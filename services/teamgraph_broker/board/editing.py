"""Adding and changing tasks."""

from teamgraph_broker.board import claims, offers
from teamgraph_broker.board.records import CLOSED, HELD, TASKS, TaskRecord, save, still_open
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.roster import TeamState
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.board import TaskAdd, TaskChanged, TaskFields, TaskUpdate
from teamgraph_core.errors import Busy, Conflict, Forbidden, Invalid

_MAX_SUBTASKS = 200
_EDITABLE = ("title", "detail", "priority", "depends_on", "skill", "assignee")


def add(tx: Transaction, caller: Caller, request: TaskAdd, team: TeamState) -> TaskChanged:
    _check_references(tx, request, team)
    parent = None if request.parent is None else TASKS.find(tx, request.parent)
    id = TASKS.new_id(tx)
    task = TaskRecord(id=id, updated=tx.now, creator=caller.name, parent=request.parent, **_edits(request))
    save(tx, task, caller.name, f"added for {task.assignee}" if task.assignee else "added")
    if parent:
        if parent.status in CLOSED:
            raise Conflict(f"Task {parent.id} is {parent.status}, so it takes no new subtask.")
        if len(parent.subtasks) >= _MAX_SUBTASKS:
            raise Busy(f"Task {parent.id} has {_MAX_SUBTASKS} subtasks, which is the limit.")
        save(tx, parent.replace(subtasks=[*parent.subtasks, id]))
    return _after_change(tx, caller, id, team, now_ready=[])


def update(tx: Transaction, caller: Caller, request: TaskUpdate, team: TeamState) -> TaskChanged:
    task = TASKS.find(tx, request.id)
    if request.lease is not None and (request.lease != task.lease or task.status not in HELD):
        raise Conflict(f"Lease {request.lease} on task {task.id} has ended. {claims.describe_holder(task)}")
    if not (request.status or request.note or _edits(request)):
        raise Invalid(f"Say what to change: status, note, {', '.join(_EDITABLE)}.")
    if task.assignee == caller.name and (request.assignee == "" or (request.status == "todo" and task.status in HELD)):
        task = save(tx, task.replace(declined_by=sorted({*task.declined_by, caller.name})))
    if request.note:
        task = save(tx, task, caller.name, f"noted: {request.note}")
    if _edits(request):
        task = _edit(tx, caller, task, request, team)
    now_ready = claims.set_status(tx, caller, task, request.status, request.note) if request.status else []
    return _after_change(tx, caller, task.id, team, now_ready)


def _edits(request: TaskFields) -> dict[str, object]:
    given = {name: value for name in _EDITABLE if (value := getattr(request, name)) is not None}
    return given | ({"assignee": None} if request.assignee == "" else {})


def _check_references(tx: Transaction, request: TaskFields, team: TeamState) -> None:
    for id in request.depends_on or []:
        TASKS.require_issued(tx, id)
    if request.skill:
        offers.require_skill(tx, request.skill, team)


def _edit(tx: Transaction, caller: Caller, task: TaskRecord, request: TaskUpdate, team: TeamState) -> TaskRecord:
    if task.assignee not in (None, caller.name) and not claims.may_manage(caller, task):
        raise Forbidden(f"Task {task.id} is {task.assignee}'s, so you can only add a note to it.")
    _check_references(tx, request, team)
    edits = {name: value for name, value in _edits(request).items() if value != getattr(task, name)}
    if not edits:
        return task
    if "assignee" in edits:
        task = offers.withdraw(tx, claims.release(tx, caller.name, task) if task.status in HELD else task)
    task = task.replace(**edits)
    waiting = ", ".join(map(str, still_open(tx, task.depends_on)))
    if task.status in HELD and "depends_on" in edits and waiting:
        raise Conflict(f"Task {task.id} is begun, so it cannot wait for {waiting}. Give it back first.")
    changes = (name if name == "detail" else f"{name} to {value or 'none'}" for name, value in edits.items())
    return save(tx, task, caller.name, f"changed {', '.join(changes)}")


def _after_change(tx: Transaction, caller: Caller, id: int, team: TeamState, now_ready: list[int]) -> TaskChanged:
    """Refuse a dependency cycle, offer whatever has become ready, and build the reply."""
    _refuse_cycle(tx, id)
    offers.offer_ready(tx, team, actor=caller.name)
    task = TASKS.find(tx, id)
    return TaskChanged(
        id=id,
        status=task.status,
        assignee=task.assignee,
        waiting_on=still_open(tx, task.depends_on) or None,
        now_ready=now_ready or None,
        note=offers.reason_for_delay(task, team),
    )


def _refuse_cycle(tx: Transaction, start: int) -> None:
    """Raise Invalid if the task waits for itself. A parent waits for its subtasks."""
    paths, visited = [[start]], set()
    while paths:
        path = paths.pop()
        task = TASKS.find(tx, path[-1])
        for id in still_open(tx, (*task.depends_on, *task.subtasks)):
            if id == start:
                cycle = " waits for ".join(map(str, [*path, start]))
                raise Invalid(f"That would make a cycle, and no task in it could be finished: {cycle}.")
            if id not in visited:
                visited.add(id)
                paths.append([*path, id])
