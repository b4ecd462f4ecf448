"""Chooses whom each step's request goes to, and writes its text."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import ROSTER, TeamState
from teamgraph_broker.workflow.records import EVENTS, RUNS, RunRecord, StepRequest
from teamgraph_contracts.operations.workflow import RunEvent
from teamgraph_contracts.policy.workflow import PERSON

_MAX_NOTES_LISTED = 5
_MAX_PATHS_LISTED = 40


def send(tx: Transaction, run: RunRecord, team: TeamState) -> RunRecord:
    """Send the current step's request to one agent of each of its roles."""
    asks = {role: _send_to(tx, run, role, _choose_recipient(tx, run, role, team)) for role in run.step.roles}
    return RUNS.save(tx, run.replace(asks=asks, status="running", problem=None))


def withdraw(tx: Transaction, run: RunRecord, *roles: str) -> RunRecord:
    """Withdraw the requests to these roles, and return the run unsaved."""
    for role in roles:
        inboxes.withdraw(tx, run.asks[role].message)
    return run.replace(asks={role: request for role, request in run.asks.items() if role not in roles})


def redirect(tx: Transaction, team: TeamState) -> None:
    """Pass a request on if its agent's lease expired or it never joined, and another of that role is online."""
    for run in tx.all(RUNS.open):
        for role, request in run.asks.items():
            is_absent = request.to in team.expired or not tx.has(ROSTER, request.to)
            if role != PERSON and is_absent and (other := _choose_recipient(tx, run, role, team)) in team.online:
                inboxes.withdraw(tx, request.message)
                run = RUNS.save(tx, run.replace(asks=run.asks | {role: _send_to(tx, run, role, other)}))


def _choose_recipient(tx: Transaction, run: RunRecord, role: str, team: TeamState) -> str:
    """Prefer an agent that is online, then one that has worked on the run, then one that is idle."""
    if role == PERSON:
        return run.person
    involved = {event.actor for event in tx.all(EVENTS.of(run.id))}
    agents = [agent for agent in tx.all(ROSTER) if agent.role == role]
    agents.sort(key=lambda agent: (agent.name not in team.online, agent.name not in involved, agent.status != "idle"))
    # An agent that is named after a role has that role, so the request waits for it under that name.
    return agents[0].name if agents else role


def _send_to(tx: Transaction, run: RunRecord, role: str, to: str) -> StepRequest:
    step, files = run.step, run.files_of(run.step.reads)
    lines = [f"{run.label}, step {run.position + 1} of {len(run.steps)}: {step.name}.", step.ask]
    if files:
        lines.append(f"Read: {', '.join(files)}")
    if run.paths:
        lines.append(f"The change is limited to: {', '.join(run.paths)}")
    if run.changed and (step.binds or step.commits):
        rest = f", and more: workflow(id={run.id})" if len(run.changed) > _MAX_PATHS_LISTED else ""
        lines.append(f"Changed since {(run.base or '')[:12]}: {', '.join(run.changed[:_MAX_PATHS_LISTED])}{rest}")
    lines += map(_format_event, _relevant_events(tx, run))
    if run.rules is None:
        lines.append("Memory did not answer, so the team's rules are not listed here. Ask knowledge_guard.")
    elif run.rules:
        lines += ["Rules that apply:", *(f"- {rule}" for rule in run.rules)]
    lines.append(_how_to_complete(run, role))
    text = "\n".join(filter(None, lines))
    message = inboxes.post(tx, inboxes.WORKFLOW, to, text, kind="request", file=files[0] if files else None)
    return StepRequest(to=to, message=message.id)


def _relevant_events(tx: Transaction, run: RunRecord) -> list[RunEvent]:
    """Return each agent's last note on each step, if it sent the run back, is the latest, or is on a step to read."""
    events = tx.all(EVENTS.of(run.id))
    passed = {event.step: index for index, event in enumerate(events) if event.what in ("done", "approved")}
    latest = {(event.step, event.actor): index for index, event in enumerate(events)}
    relevant = []
    for index in sorted(latest.values()):
        event = events[index]
        is_unresolved = event.what in ("outdated", "unblocked") and index > passed.get(event.step, -1)
        if event.what == "rejected" or is_unresolved or event.step in run.step.reads or event is events[-1]:
            relevant.append(event)
    return [event for event in relevant if event.note or (event.file and event.what == "rejected")][-_MAX_NOTES_LISTED:]


def _format_event(event: RunEvent) -> str:
    text = " ".join(filter(None, [event.note, f"({event.file})" if event.file else None]))
    by = "" if event.actor == inboxes.WORKFLOW else f" by {event.actor}"
    return f"{'The run was' if event.what == 'started' else event.step.capitalize()} {event.what}{by}: {text}"


def _how_to_complete(run: RunRecord, role: str) -> str:
    step = run.step
    if role == PERSON:
        outcome = " --approve or --reject" if step.on_reject else ""
        file = " --file PATH" if step.writes_file else ""
        return f"Then run `teamgraph run complete {run.id} {step.name}{outcome}{file}`."
    outcome = ', outcome="approved" or "rejected"' if step.on_reject else ""
    file = ", file=what you wrote, in your hand-off folder" if step.writes_file else ""
    return f'Then call workflow(action="complete", id={run.id}, step="{step.name}"{outcome}{file}, note=...).'
