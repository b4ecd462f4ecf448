"""Assigns ready tasks by skill, and asks each assignee to take theirs."""

from teamgraph_broker.board.records import TaskRecord, by_priority, is_ready, save
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import ROSTER, TeamState
from teamgraph_contracts.models import suggest
from teamgraph_core.errors import NotFound


def offer_ready(tx: Transaction, team: TeamState, actor: str = "") -> None:
    """Give each ready task that needs a skill to an idle agent, and ask each assignee once."""
    tasks = by_priority(tx)
    for task in tasks:
        if task.request and not is_ready(tx, task):
            # It has gained an open dependency, so its assignee is asked again when that is closed.
            save(tx, withdraw(tx, task))
    ready = [task for task in tasks if is_ready(tx, task)]
    occupied = {task.assignee for task in ready} | {task.assignee for task in tasks if task.status == "in_progress"}
    idle = [agent for agent in tx.all(ROSTER) if agent.status == "idle" and agent.name in team.online]
    skills = {agent.name: agent.skills(team.policy) for agent in idle}
    for task in ready:
        excluded = {*occupied, *task.declined_by}
        qualified = (name for name in skills if task.skill in skills[name] and name not in excluded)
        if not task.assignee and task.skill and (chosen := next(qualified, None)):
            occupied.add(chosen)
            task = save(tx, task.replace(assignee=chosen), task.creator, f"assigned to {chosen} by skill")
        if task.assignee and not task.request:
            _ask(tx, task, task.assignee, actor)


def withdraw(tx: Transaction, task: TaskRecord) -> TaskRecord:
    """Withdraw the request to take a task, and return the task unsaved."""
    if task.request:
        inboxes.withdraw(tx, task.request)
    return task.replace(request=None)


def require_skill(tx: Transaction, skill: str, team: TeamState) -> None:
    known = sorted({skill for agent in tx.all(ROSTER) for skill in agent.skills(team.policy)})
    if skill not in known:
        raise NotFound(
            f"No agent has the skill {skill!r}.{suggest(skill, known)} Skills and roles: {', '.join(known) or 'none'}. "
            "Add it to an agent's `skills` in teamgraph.toml."
        )


def reason_for_delay(task: TaskRecord, team: TeamState) -> str | None:
    if task.status != "todo":
        return None
    if task.skill and not task.assignee:
        return f"Once it is ready, it goes to the first idle agent with the skill {task.skill}."
    if task.assignee and task.assignee not in team.online and not task.assignee.startswith("@"):
        return f"{task.assignee} is offline, and hears of it at its next start."
    return None


def _ask(tx: Transaction, task: TaskRecord, assignee: str, actor: str) -> None:
    detail = f"\n{task.detail}" if task.detail else ""
    how = f"`teamgraph board claim {task.id}`" if assignee.startswith("@") else f"task_claim(id={task.id})"
    text = f"Task {task.id} is ready for you, priority {task.priority}: {task.title}{detail}\nTake it with {how}."
    sender = task.creator if actor in ("", assignee) else actor
    request = inboxes.post(tx, sender, assignee, text, kind="request")
    save(tx, task.replace(request=request.id, since=tx.now))
