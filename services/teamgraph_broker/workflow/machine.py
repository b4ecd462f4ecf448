"""The state machine. A run moves forward one step at a time, and back by any number."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.mail.inboxes import WORKFLOW
from teamgraph_broker.presence.roster import TeamState
from teamgraph_broker.workflow import approvals, course, evidence, journal, requests, tasks
from teamgraph_broker.workflow.records import (
    APPROVED,
    EVENTS,
    HELD_CONTENT,
    Completion,
    RunRecord,
    StepRequest,
    add_completion,
    add_event,
    save,
)
from teamgraph_contracts.operations.workflow import CheckoutContent, RunJob
from teamgraph_contracts.policy.workflow import PERSON


def enter(
    tx: Transaction, run: RunRecord, position: int, content: CheckoutContent | None, team: TeamState
) -> RunRecord:
    """Begin a step and revoke all approvals from it on. If a step has used up its rounds, block the run instead."""
    repeat = run.repeat if run.repeat is not None and run.repeat < position else None
    if run.verifies:
        # One that was asked and has not answered may be at work, and would then look too busy to be asked again.
        run = run.replace(agents=run.agents | run.asked_agents)
    run = requests.withdraw(tx, clear_job(tx, run), *run.asks).replace(position=position, rejected=False, repeat=repeat)
    run = course.with_review_bound(run)
    approvals.revoke(tx, run, run.steps[position:])
    if run.step.on_reject and content:
        # A verdict covers the content at the time of the request, and no change made while it was pending.
        approvals.bind(tx, run, content)
    if content and (missing := evidence.missing(tx, run, evidence.needed_to_ask(run), team.policy)):
        run = _with_job(tx, run, "verify", content).replace(to_verify=missing)
    if exhausted := [step for step in run.steps if run.rounds_used.get(step.name, 0) >= step.rounds]:
        return _block_for_rounds(tx, run, f"{exhausted[0].name} has used its {exhausted[0].rounds} rounds")
    return resume(tx, run, team)


def resume(tx: Transaction, run: RunRecord, team: TeamState) -> RunRecord:
    """Ask for the current step, unless a job has to be done first."""
    run = run.replace(status="running", problem=None)
    return save(tx, run) if run.due else requests.send(tx, run, team)


def complete(
    tx: Transaction, run: RunRecord, completion: Completion, content: CheckoutContent, team: TeamState
) -> RunRecord:
    """Accept a role's completion. The one that would pass the step is held while evidence is missing."""
    run = run.replace(rejected=run.rejected or completion.outcome == "rejected")
    outdated = approvals.first_outdated(tx, run, content)
    if not (run.asks or run.rejected or outdated):
        run = approvals.track_code(run, content)
        if missing := evidence.missing(tx, run, evidence.needed_to_complete(run), team.policy):
            add_completion(tx, run, completion, "claimed")
            return save(tx, _with_job(tx, run, "verify", content).replace(held=completion, to_verify=missing))
    add_completion(tx, run, completion, completion.outcome)
    if not run.asks:
        return _proceed(tx, run, content, team)
    if outdated and not run.rejected:
        return go_back(tx, run, outdated, content, team)
    return save(tx, run)


def go_back(
    tx: Transaction, run: RunRecord, outdated: approvals.Outdated, content: CheckoutContent, team: TeamState
) -> RunRecord:
    step = run.steps[outdated.position].name
    when = "while it was pending" if outdated.position == run.position else "after it"
    add_event(tx, run, WORKFLOW, "outdated", f"{approvals.format_paths(outdated.paths)} changed {when}", step=step)
    return enter(tx, _use_round(run, step), outdated.position, content, team)


def fail(tx: Transaction, run: RunRecord, reason: str, content: CheckoutContent, team: TeamState) -> RunRecord:
    """Return a failure to the working step that was completed, and any other to the step that wrote the code."""
    add_event(tx, run, WORKFLOW, "failed", reason)
    is_own = run.held is not None and course.is_working(run.step)
    position = run.position if is_own else course.implementation(run, run.position + 1)
    return enter(tx, _use_round(run, run.step.name), position, content, team)


def block(tx: Transaction, run: RunRecord, problem: str, detail: str, step: str | None = None) -> RunRecord:
    add_event(tx, run, WORKFLOW, "blocked", problem, step=step)
    news = f"{run.label} is blocked: {problem}. {detail}".strip()
    effect = "tries again" if run.due == "prepare" else f"lets it go on from {run.step.name}"
    choices = f"`teamgraph run unblock {run.id}` {effect}; `teamgraph run cancel {run.id}` ends it."
    message = inboxes.post(tx, WORKFLOW, run.person, f"{news}\n{choices}", kind="request")
    if run.owner != run.person:
        inboxes.post(tx, WORKFLOW, run.owner, f"{news}\nIt waits for {run.person}.")
    tasks.follow(tx, run, "blocked", f"is blocked: {problem}")
    asks = {PERSON: StepRequest(to=run.person, message=message.id)}
    return save(tx, run.replace(status="blocked", problem=problem, asks=asks))


def finish(tx: Transaction, run: RunRecord) -> RunRecord:
    run = clear_job(tx, run).replace(status="finished")
    journal.write(tx, run)
    news = f"is finished as commit {run.commit[:12]}" if run.commit else "is finished"
    if not run.branch:
        tasks.follow(tx, run, "done", news)
        actors = [event.actor for event in tx.all(EVENTS.of(run.id)) if event.actor != WORKFLOW]
        return close(tx, run, actors[-1] if actors else WORKFLOW, f"{news}.")
    news += f" on {run.branch}. It is ready to land: `teamgraph run land {run.id}`"
    if run.person != run.owner:
        inboxes.post(tx, WORKFLOW, run.person, f"{run.label} {news}")
        news += f" is for {run.person} to run."
    return close(tx, run, WORKFLOW, news)


def close(tx: Transaction, run: RunRecord, actor: str, news: str) -> RunRecord:
    for name in dict.fromkeys([run.owner, *run.waiting_for]):
        if name != actor:
            inboxes.post(tx, WORKFLOW, name, f"{run.label} {news}")
    tx.clear(APPROVED.of(run.id))
    return save(tx, requests.withdraw(tx, run, *run.asks).replace(problem=None))


def clear_job(tx: Transaction, run: RunRecord) -> RunRecord:
    """Drop the job that is due and whatever is held for it, and return the run unsaved."""
    tx.delete(HELD_CONTENT, run.id)
    return run.replace(due=None, held=None, to_verify=[])


def _proceed(tx: Transaction, run: RunRecord, content: CheckoutContent, team: TeamState) -> RunRecord:
    """Go where the current step's outcome leads, once each of its roles has answered."""
    step, target = run.step, course.next_position(run)
    if run.rejected and step.on_reject:
        approvals.revoke(tx, run, [step])
        run, target = _use_round(run, step.name), min(target, run.index(step.on_reject))
    outdated = approvals.first_outdated(tx, run, content)
    if outdated and outdated.position < target:
        return go_back(tx, run, outdated, content, team)
    if skipped := course.step_to_skip(run):
        add_event(tx, run, WORKFLOW, "skipped", f"{step.name} was approved by all", step=skipped.name)
    if run.rejected:
        run = run.replace(repeat=run.position)
    else:
        approvals.bind(tx, run, content)
    if target < len(run.steps):
        return enter(tx, run, target, content, team)
    if run.branch:
        return save(tx, _with_job(tx, run, "commit", content))
    return finish(tx, run.replace(commit=content.head if step.commits else None))


def _with_job(tx: Transaction, run: RunRecord, job: RunJob, content: CheckoutContent) -> RunRecord:
    tx.put(HELD_CONTENT, run.id, content.replace(files=approvals.changes(run, content), committed=None))
    return run.replace(due=job)


def _use_round(run: RunRecord, step: str) -> RunRecord:
    return run.replace(rounds_used=run.rounds_used | {step: run.rounds_used.get(step, 0) + 1})


def _block_for_rounds(tx: Transaction, run: RunRecord, problem: str) -> RunRecord:
    setbacks = [event for event in tx.all(EVENTS.of(run.id)) if event.what in ("rejected", "outdated", "failed")]
    last = setbacks[-1]
    return block(tx, run, problem, f"The last setback: {last.note or last.file}", last.step)
