"""The state machine. A run moves forward one step at a time, and back by any number."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.mail.inboxes import WORKFLOW
from teamgraph_broker.outbox.delivery import enqueue
from teamgraph_broker.presence.roster import TeamState
from teamgraph_broker.workflow import approvals, requests
from teamgraph_broker.workflow.records import APPROVED, EVENTS, RUNS, RunRecord, StepRequest, add_event
from teamgraph_contracts.operations.notes import MEMORY_SAVE, MemorySave
from teamgraph_contracts.operations.workflow import CheckoutContent
from teamgraph_contracts.policy.workflow import PERSON


def enter(
    tx: Transaction, run: RunRecord, position: int, content: CheckoutContent | None, team: TeamState
) -> RunRecord:
    """Begin a step and revoke all approvals from it on. If a step has used up its rounds, block the run instead."""
    repeat = run.repeat if run.repeat is not None and run.repeat < position else None
    run = requests.withdraw(tx, run, *run.asks).replace(position=position, rejected=False, repeat=repeat)
    approvals.revoke(tx, run, run.steps[position:])
    if run.step.on_reject and content:
        # A verdict covers the content at the time of the request, and no change made while it was pending.
        approvals.bind(tx, run, content)
    if exhausted := [step for step in run.steps if run.rounds_used.get(step.name, 0) >= step.rounds]:
        return _block(tx, run, f"{exhausted[0].name} has used its {exhausted[0].rounds} rounds")
    return requests.send(tx, run, team)


def proceed(tx: Transaction, run: RunRecord, content: CheckoutContent, team: TeamState) -> RunRecord:
    """Go where the current step's outcome leads, once each of its roles has answered."""
    step, target = run.step, run.position + 1
    if run.rejected and step.on_reject:
        approvals.revoke(tx, run, [step])
        run, target = _use_round(run, step.name), run.index(step.on_reject)
    if run.repeat is not None:
        target = min(target, run.repeat)
    outdated = approvals.first_outdated(tx, run, content)
    if outdated and outdated.position < target:
        return go_back(tx, run, outdated, content, team)
    if run.rejected:
        run = run.replace(repeat=run.position)
    else:
        approvals.bind(tx, run, content)
    if target == len(run.steps):
        return _finish(tx, run.replace(commit=content.head if step.commits else None))
    return enter(tx, run, target, content, team)


def go_back(
    tx: Transaction, run: RunRecord, outdated: approvals.Outdated, content: CheckoutContent, team: TeamState
) -> RunRecord:
    step = run.steps[outdated.position].name
    when = "while it was pending" if outdated.position == run.position else "after it"
    add_event(tx, run, WORKFLOW, "outdated", f"{approvals.format_paths(outdated.paths)} changed {when}", step=step)
    return enter(tx, _use_round(run, step), outdated.position, content, team)


def close(tx: Transaction, run: RunRecord, actor: str, news: str) -> RunRecord:
    for name in dict.fromkeys([run.owner, *run.waiting_for]):
        if name != actor:
            inboxes.post(tx, WORKFLOW, name, f"{run.label} {news}")
    tx.clear(APPROVED.of(run.id))
    return RUNS.save(tx, requests.withdraw(tx, run, *run.asks).replace(problem=None), closed=True)


def outbox_key(id: int) -> str:
    return f"run-{id}"


def _use_round(run: RunRecord, step: str) -> RunRecord:
    return run.replace(rounds_used=run.rounds_used | {step: run.rounds_used.get(step, 0) + 1})


def _block(tx: Transaction, run: RunRecord, problem: str) -> RunRecord:
    last = next(event for event in reversed(tx.all(EVENTS.of(run.id))) if event.what in ("rejected", "outdated"))
    add_event(tx, run, WORKFLOW, "blocked", problem, step=last.step)
    news = f"{run.label} is blocked: {problem}. The last setback: {last.note or last.file}"
    choices = (
        f"`teamgraph run unblock {run.id}` lets it go on from {run.step.name}; `teamgraph run cancel {run.id}` ends it."
    )
    message = inboxes.post(tx, WORKFLOW, run.person, f"{news}\n{choices}", kind="request")
    if run.owner != run.person:
        inboxes.post(tx, WORKFLOW, run.owner, f"{news}\nIt waits for {run.person}.")
    asks = {PERSON: StepRequest(to=run.person, message=message.id)}
    return RUNS.save(tx, run.replace(status="blocked", problem=problem, asks=asks))


def _finish(tx: Transaction, run: RunRecord) -> RunRecord:
    events = tx.all(EVENTS.of(run.id))
    committed = f" as commit {run.commit[:12]}" if run.commit else ""
    steps = "; ".join(f"{event.step} {event.what} by {event.actor}" for event in events if event.actor != WORKFLOW)
    paragraphs = [f"Run {run.id} finished{committed}: {run.title}", events[-1].note, f"Steps: {steps}."]
    if run.changed:
        paragraphs.append(f"Changed: {approvals.format_paths(run.changed)}.")
    entry = MemorySave(text="\n\n".join(filter(None, paragraphs)), tags=["workflow"], journal=True)
    enqueue(tx, outbox_key(run.id), MEMORY_SAVE, entry)
    return close(tx, run.replace(status="finished"), events[-1].actor, f"is finished{committed}.")
