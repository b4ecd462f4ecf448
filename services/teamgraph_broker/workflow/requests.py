"""The request that each step sends: whom it goes to, and what it says."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.crew import Crew
from teamgraph_broker.presence.roster import ROSTER
from teamgraph_broker.workflow.runs import EVENTS, RUNS, Ask, Progress
from teamgraph_contracts.operations.workflow import RunEvent
from teamgraph_contracts.policy.workflow import PERSON

_NOTES_SHOWN = 5
_CHANGED_SHOWN = 40


def ask(transaction: Transaction, run: Progress, crew: Crew) -> Progress:
    """Ask one agent of each of the step's roles."""
    asks = {role: _send(transaction, run, role, _choose(transaction, run, role, crew)) for role in run.step.roles}
    return RUNS.save(transaction, run.replace(asks=asks, status="running", problem=None))


def withdraw(transaction: Transaction, run: Progress, *roles: str) -> Progress:
    """The run without its requests to these roles. The caller saves it."""
    for role in roles:
        inboxes.withdraw(transaction, run.asks[role].message)
    return run.replace(asks={role: each for role, each in run.asks.items() if role not in roles})


def redirect(transaction: Transaction, crew: Crew) -> None:
    """Pass a request on when its agent is gone, or never came, and another of that role is there."""
    for run in transaction.all(RUNS.open):
        for role, asked in run.asks.items():
            is_absent = asked.to in crew.gone or not transaction.has(ROSTER, asked.to)
            if role != PERSON and is_absent and (other := _choose(transaction, run, role, crew)) in crew.online:
                inboxes.withdraw(transaction, asked.message)
                run = RUNS.save(transaction, run.replace(asks=run.asks | {role: _send(transaction, run, role, other)}))


def _choose(transaction: Transaction, run: Progress, role: str, crew: Crew) -> str:
    """Someone who is there; of those, one who knows the run; of those, one who is idle."""
    if role == PERSON:
        return run.person
    involved = {event.actor for event in transaction.all(EVENTS.of(run.id))}
    able = [agent for agent in transaction.all(ROSTER) if agent.role == role]
    able.sort(key=lambda agent: (agent.name not in crew.online, agent.name not in involved, agent.status != "idle"))
    # An agent that is named after a role has that role, so the request waits for it under that name.
    return able[0].name if able else role


def _send(transaction: Transaction, run: Progress, role: str, to: str) -> Ask:
    step, files = run.step, run.files_of(run.step.reads)
    lines = [f"Run {run.id} ({run.title}), step {run.position + 1} of {len(run.steps)}: {step.name}.", step.ask]
    if files:
        lines.append(f"Read: {', '.join(files)}")
    if run.paths:
        lines.append(f"The change is limited to: {', '.join(run.paths)}")
    if run.changed and (step.binds or step.commits):
        rest = f", and more: workflow(id={run.id})" if run.changed[_CHANGED_SHOWN:] else ""
        lines.append(f"Changed since {(run.base or '')[:12]}: {', '.join(run.changed[:_CHANGED_SHOWN])}{rest}")
    lines += map(_told, _background(transaction, run))
    if run.rules is None:
        lines.append("Memory did not answer, so the team's rules are not listed here. Ask knowledge_guard.")
    elif run.rules:
        lines += ["Rules that apply:", *(f"- {rule}" for rule in run.rules)]
    lines.append(_how_to_complete(run, role))
    text = "\n".join(filter(None, lines))
    message = inboxes.post(transaction, inboxes.WORKFLOW, to, text, kind="request", file=next(iter(files), None))
    return Ask(to=to, message=message.id)


def _background(transaction: Transaction, run: Progress) -> list[RunEvent]:
    """Each agent's last word on a step, where that is a setback, is on a step that this one reads, or is the latest."""
    events = transaction.all(EVENTS.of(run.id))
    passed = {each.step: index for index, each in enumerate(events) if each.what in ("done", "approved")}
    last_words = {(each.step, each.actor): index for index, each in enumerate(events)}
    relevant = []
    for index in sorted(last_words.values()):
        event = events[index]
        is_unsettled = event.what in ("outdated", "unblocked") and index > passed.get(event.step, -1)
        if event.what == "rejected" or is_unsettled or event.step in run.step.reads or event is events[-1]:
            relevant.append(event)
    return [each for each in relevant if each.note or (each.file and each.what == "rejected")][-_NOTES_SHOWN:]


def _told(event: RunEvent) -> str:
    said = " ".join(filter(None, [event.note, event.file and f"({event.file})"]))
    by = "" if event.actor == inboxes.WORKFLOW else f" by {event.actor}"
    return f"{'The run was' if event.what == 'started' else event.step.capitalize()} {event.what}{by}: {said}"


def _how_to_complete(run: Progress, role: str) -> str:
    step = run.step
    if role == PERSON:
        options = " --approve or --reject" * bool(step.on_reject) + " --file PATH" * step.writes_file
        return f"Then run `teamgraph run complete {run.id} {step.name}{options}`."
    outcome = ', outcome="approved" or "rejected"' * bool(step.on_reject)
    file = ", file=what you wrote, in your hand-off folder" * step.writes_file
    return f'Then call workflow(action="complete", id={run.id}, step="{step.name}"{outcome}{file}, note=...).'
