"""A task's status and holder: claiming it, finishing it, giving it back, and losing it when a lease expires."""

from teamgraph_broker.board import offers
from teamgraph_broker.board.records import CLOSED, HELD, TASKS, TaskRecord, by_priority, is_ready, save, still_open
from teamgraph_broker.channels import posts
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence import roster
from teamgraph_broker.presence.roster import TeamState
from teamgraph_contracts.caller import Caller, is_service
from teamgraph_contracts.operations.board import TaskStatus
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Conflict, Forbidden, NotFound

_SENDER = "teamgraph:board"
_CHANNEL = "board"
_MAX_READY_LISTED = 20


def claim(tx: Transaction, caller: Caller, task: TaskRecord) -> TaskRecord:
    """Raises Conflict, naming the holder. A second session of the holder is refused too."""
    if task.status != "todo" or task.assignee not in (None, caller.name):
        advice = " If this session claimed it, go on with it: a note needs no status." if _holds(caller, task) else ""
        raise Conflict(f"Task {task.id} cannot be claimed. {describe_holder(task)}{advice}")
    _require_closed(tx, task, task.depends_on, "depends on")
    task = offers.withdraw(tx, task)
    task = task.replace(status="in_progress", assignee=caller.name, since=tx.now, lease=tx.next_id("lease"))
    _set_busy(tx, caller.name, task)
    return save(tx, task, caller.name, "claimed")


def next_task(tx: Transaction, caller: Caller, policy: Policy) -> TaskRecord:
    """Return the most urgent ready task that is assigned to the caller, or else the most urgent one they could take."""
    agent = tx.get(roster.ROSTER, caller.name)
    skills = agent.skills(policy) if agent else set()
    tasks = by_priority(tx)
    ready = [task for task in tasks if is_ready(tx, task) and not still_open(tx, task.subtasks)]
    mine = [task for task in ready if task.assignee == caller.name]
    free = [task for task in ready if not task.assignee and caller.name not in task.declined_by]
    free = [task for task in free if not task.skill or task.skill in skills]
    if not (mine or free):
        raise NotFound(f"No task is ready for you; {len(tasks)} are open. message_wait returns when you are given one.")
    return (mine or free)[0]


def set_status(tx: Transaction, caller: Caller, task: TaskRecord, status: TaskStatus, note: str | None) -> list[int]:
    """Change a task's status, and return the tasks that this made ready."""
    if status == "in_progress" and task.status != "blocked":
        claim(tx, caller, task)
        return []
    if status == task.status == "todo":
        return []
    _require_permission(caller, task, status)
    ending = f": {note}" if note else "."
    news = f"{task.label} is {status.replace('_', ' ')}{ending}"
    if status in CLOSED:
        return _close(tx, caller, task, status, news)
    if status == "todo":
        verb = "reopened" if task.status in CLOSED else "put back"
        save(tx, release(tx, caller.name, task), caller.name, verb)
        _announce(tx, caller.name, task, f"{task.label} was {verb}{ending}")
    else:
        save(tx, task.replace(status=status), caller.name, "blocked" if status == "blocked" else "resumed")
        _notify(tx, caller.name, task.creator if caller.name == task.assignee else task.assignee, news)
    return []


def release(tx: Transaction, actor: str, task: TaskRecord) -> TaskRecord:
    """Return the task without its assignee, unsaved. A holder is told to stop."""
    _stop_holder(tx, actor, task, "no longer yours")
    return task.replace(status="todo", assignee=None)


def expire(tx: Transaction, team: TeamState) -> None:
    """Put back the tasks that agents with an expired lease were working on, or were given by skill."""
    for task in tx.all(TASKS.open):
        if not team.lease_expired(task.assignee, task.since):
            continue
        event = f"put back, because {task.assignee} went silent"
        if task.status == "in_progress":
            save(tx, release(tx, _SENDER, task), _SENDER, event)
            _announce(tx, _SENDER, task, f"{task.label} was {event}.")
        elif task.status == "todo" and task.skill:
            save(tx, offers.withdraw(tx, task).replace(assignee=None), _SENDER, event)


def may_manage(caller: Caller, task: TaskRecord) -> bool:
    return caller.kind != "agent" or caller.orchestrator or caller.name == task.creator


def describe_holder(task: TaskRecord) -> str:
    if task.status in HELD:
        return f"It is held by {task.assignee} (lease {task.lease})."
    if task.status in CLOSED:
        return f"It is {task.status}."
    return f"It is kept for {task.assignee}." if task.assignee else "Nobody holds it."


def _holds(caller: Caller, task: TaskRecord) -> bool:
    return task.status in HELD and task.assignee == caller.name


def _require_permission(caller: Caller, task: TaskRecord, status: TaskStatus) -> None:
    if task.status == status or (task.status in CLOSED and status != "todo"):
        raise Conflict(f"Task {task.id} is {task.status} already.")
    if status == "cancelled" or task.status in CLOSED:
        if not may_manage(caller, task):
            raise Forbidden(f"Only {task.creator}, an orchestrator or a person can cancel or reopen task {task.id}.")
    elif status == "done":
        if not _holds(caller, task) and caller.kind == "agent":
            advice = " Claim it first: a claim ends when its holder goes silent." if task.status == "todo" else ""
            raise Conflict(f"You do not hold task {task.id}, so you cannot finish it. {describe_holder(task)}{advice}")
    elif not (_holds(caller, task) or (task.status in HELD and may_manage(caller, task))):
        raise Conflict(f"You do not hold task {task.id}. {describe_holder(task)}")


def _close(tx: Transaction, caller: Caller, task: TaskRecord, status: TaskStatus, news: str) -> list[int]:
    if status == "done":
        _require_closed(tx, task, task.depends_on, "depends on")
    _require_closed(tx, task, task.subtasks, "has the subtasks")
    _stop_holder(tx, caller.name, task, status)
    save(tx, offers.withdraw(tx, task).replace(status=status), caller.name, status)
    ready = [other for other in by_priority(tx) if task.id in other.depends_on and is_ready(tx, other)]
    listed = "; ".join(f"{other.id} ({other.title})" for other in ready[:_MAX_READY_LISTED])
    _announce(tx, caller.name, task, f"{news}\nNow ready: {listed}." if ready else news)
    return [other.id for other in ready]


def _require_closed(tx: Transaction, task: TaskRecord, ids: list[int], relation: str) -> None:
    if waiting := ", ".join(map(str, still_open(tx, ids))):
        raise Conflict(f"Task {task.id} {relation} {waiting}, still open. Finish or cancel that first.")


def _stop_holder(tx: Transaction, actor: str, task: TaskRecord, reason: str) -> None:
    if task.status not in HELD or task.assignee is None:
        return
    in_progress = [other for other in by_priority(tx) if other.status == "in_progress" and other.id != task.id]
    if remaining := [other for other in in_progress if other.assignee == task.assignee]:
        _set_busy(tx, task.assignee, remaining[0])
    else:
        roster.set_status(tx, task.assignee, "idle")
    _notify(tx, actor, task.assignee, f"{task.label} is {reason}. Stop working on it.")


def _set_busy(tx: Transaction, agent: str, task: TaskRecord) -> None:
    roster.set_status(tx, agent, "busy", f"task {task.id}: {task.title}"[:200])


def _announce(tx: Transaction, actor: str, task: TaskRecord, text: str) -> None:
    """Post to the board's channel, and wake only the task's creator."""
    posts.store(tx, actor, _CHANNEL, text)
    if task.creator != task.assignee:
        _notify(tx, actor, task.creator, text)


def _notify(tx: Transaction, actor: str, address: str | None, text: str) -> None:
    if address and address != actor and not is_service(address):
        inboxes.post(tx, actor, address, text)
