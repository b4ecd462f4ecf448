"""The state machine. A run moves forward one step at a time, and back by any number."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.mail.inboxes import WORKFLOW
from teamgraph_broker.outbox.parcels import send_later
from teamgraph_broker.presence.crew import Crew
from teamgraph_broker.workflow import approvals, requests
from teamgraph_broker.workflow.approvals import Outdated
from teamgraph_broker.workflow.runs import EVENTS, RUNS, Ask, Progress, record
from teamgraph_contracts.operations.notes import MEMORY_SAVE, MemorySave
from teamgraph_contracts.operations.workflow import CheckoutContent
from teamgraph_contracts.policy.workflow import PERSON


def enter(
    transaction: Transaction, run: Progress, position: int, content: CheckoutContent | None, crew: Crew
) -> Progress:
    """Begin a step, or hand the run to a person if a loop is used up. Whatever came after the step is void."""
    repeat = run.repeat if run.repeat is not None and run.repeat < position else None
    run = requests.withdraw(transaction, run, *run.asks).replace(position=position, rejected=False, repeat=repeat)
    approvals.unseal(transaction, run, run.steps[position:])
    if run.step.on_reject and content:
        # A verdict is about what there was when it was asked for, not about what crept in while it was pending.
        approvals.seal(transaction, run, content)
    if exhausted := [step for step in run.steps if run.rounds_used.get(step.name, 0) >= step.rounds]:
        return _block(transaction, run, f"{exhausted[0].name} has used its {exhausted[0].rounds} rounds")
    return requests.ask(transaction, run, crew)


def proceed(transaction: Transaction, run: Progress, content: CheckoutContent, crew: Crew) -> Progress:
    """Go where the current step's outcome leads, now that each of its roles has answered."""
    step, target = run.step, run.position + 1
    if run.rejected and step.on_reject:
        approvals.unseal(transaction, run, [step])
        run, target = _use_round(run, run.position), run.index(step.on_reject)
    if run.repeat is not None:
        target = min(target, run.repeat)
    outdated = approvals.first_outdated(transaction, run, content)
    if outdated and outdated.position < target:
        return go_back(transaction, run, outdated, content, crew)
    if run.rejected:
        run = run.replace(repeat=run.position)
    else:
        approvals.seal(transaction, run, content)
    if target == len(run.steps):
        return _finish(transaction, run.replace(commit=content.head if step.commits else None))
    return enter(transaction, run, target, content, crew)


def go_back(
    transaction: Transaction, run: Progress, outdated: Outdated, content: CheckoutContent, crew: Crew
) -> Progress:
    step = run.steps[outdated.position].name
    when = "while it was pending" if outdated.position == run.position else "after it"
    record(transaction, run, WORKFLOW, "outdated", f"{approvals.named(outdated.paths)} changed {when}", step=step)
    return enter(transaction, _use_round(run, outdated.position), outdated.position, content, crew)


def close(transaction: Transaction, run: Progress, actor: str, news: str) -> Progress:
    for name in dict.fromkeys([run.owner, *(each.to for each in run.asks.values())]):
        if name != actor:
            inboxes.post(transaction, WORKFLOW, name, f"Run {run.id} ({run.title}) {news}")
    approvals.discard(transaction, run)
    return RUNS.save(transaction, requests.withdraw(transaction, run, *run.asks).replace(problem=None), closed=True)


def parcel_name(id: int) -> str:
    return f"run-{id}"


def _use_round(run: Progress, position: int) -> Progress:
    name = run.steps[position].name
    return run.replace(rounds_used=run.rounds_used | {name: run.rounds_used.get(name, 0) + 1})


def _block(transaction: Transaction, run: Progress, problem: str) -> Progress:
    events = reversed(transaction.all(EVENTS.of(run.id)))
    last = next(each for each in events if each.what in ("rejected", "outdated"))
    record(transaction, run, WORKFLOW, "blocked", problem, step=last.step)
    news = f"Run {run.id} ({run.title}) is blocked: {problem}. The last setback: {last.note or last.file}"
    choices = (
        f"`teamgraph run unblock {run.id}` lets it go on from {run.step.name}; `teamgraph run cancel {run.id}` ends it."
    )
    message = inboxes.post(transaction, WORKFLOW, run.person, f"{news}\n{choices}", kind="request")
    if run.owner != run.person:
        inboxes.post(transaction, WORKFLOW, run.owner, f"{news}\nIt waits for {run.person}.")
    asks = {PERSON: Ask(to=run.person, message=message.id)}
    return RUNS.save(transaction, run.replace(status="blocked", problem=problem, asks=asks))


def _finish(transaction: Transaction, run: Progress) -> Progress:
    events = transaction.all(EVENTS.of(run.id))
    committed = f" as commit {run.commit[:12]}" if run.commit else ""
    trail = "; ".join(f"{each.step} {each.what} by {each.actor}" for each in events if each.actor != WORKFLOW)
    paragraphs = [f"Run {run.id} finished{committed}: {run.title}", events[-1].note, f"Steps: {trail}."]
    if run.changed:
        paragraphs.append(f"Changed: {approvals.named(run.changed)}.")
    entry = MemorySave(text="\n\n".join(filter(None, paragraphs)), tags=["workflow"], journal=True)
    send_later(transaction, parcel_name(run.id), MEMORY_SAVE, entry)
    return close(transaction, run.replace(status="finished"), events[-1].actor, f"is finished{committed}.")
