"""Builds the replies that show runs."""

from teamgraph_broker.budget import within_budget
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow import evidence, journal, wording
from teamgraph_broker.workflow.records import EVENTS, EVIDENCE, RUNS, USAGE, RunRecord, last_event
from teamgraph_contracts.evidence import total_tokens
from teamgraph_contracts.operations.workflow import Run, Runs, StepState

_CLOSED_RUNS_SHOWN = 5
_HISTORY_CHARACTERS = 20_000
_EVIDENCE_CHARACTERS = 20_000
_SUMMARY_FIELDS = {
    *("id", "title", "workflow", "status", "owner", "updated", "problem", "commit"),
    *("branch", "worktree", "ports", "landed", "pull_request", "task"),
}


def show(tx: Transaction, id: int | None) -> Runs:
    """Return one run with its history, or a summary of the active and the latest closed runs."""
    if id is None:
        limit = tx.count(RUNS.open) + tx.count(RUNS.kept) + _CLOSED_RUNS_SHOWN
        return Runs(runs=[_summary(run) for run in RUNS.latest(tx, limit)])
    run = RUNS.find(tx, id)
    events = within_budget(reversed(tx.all(EVENTS.of(id))), lambda event: event.note or "", _HISTORY_CHARACTERS)
    found = within_budget(reversed(tx.all(EVIDENCE.of(id))), lambda each: each.line + each.tail, _EVIDENCE_CHARACTERS)
    shown = with_steps(tx, run).replace(
        changed=run.changed or None,
        history=events[::-1],
        evidence=found[::-1] or None,
        warnings=evidence.current_warnings(tx, run) or None,
        usage=tx.all(USAGE.of(id)) or None,
        summary=(journal.summary(tx, run) or None) if run.verifies else None,
    )
    return Runs(runs=[shown])


def listing(tx: Transaction, limit: int) -> Runs:
    return Runs(runs=[with_steps(tx, run) for run in RUNS.latest(tx, limit)])


def result(tx: Transaction, run: RunRecord) -> Runs:
    """Return the reply to an action. If the run went back or waits for a job, it says so: that is no success yet."""
    note = " ".join(filter(None, [_setback(tx, run), _job_notice(run)]))
    shown = _summary(run).replace(last_event=last_event(tx, run) if run.verifies else None)
    return Runs(runs=[shown], note=note or None)


def job_result(tx: Transaction, run: RunRecord) -> Runs:
    """Return the reply to a job's report, with what the next job needs."""
    return Runs(runs=[with_steps(tx, run)], note=_setback(tx, run))


def for_fingerprinting(run: RunRecord) -> Run:
    """Return the summary with the fields that a client needs to fingerprint its checkout."""
    commits = True if run.is_committing else None
    return _summary(run).replace(base=run.base, documents=run.files_of(run.documents) or None, commits=commits)


def with_steps(tx: Transaction, run: RunRecord) -> Run:
    usage = tx.all(USAGE.of(run.id))
    shown = for_fingerprinting(run).replace(
        steps=[_step_state(run, position) for position in range(len(run.steps))],
        paths=run.paths or None,
        tokens=total_tokens(usage) if usage else None,
    )
    if not run.verifies:
        return shown
    return shown.replace(
        last_event=last_event(tx, run),
        started=run.started,
        start_file=run.start_file,
        base_branch=run.base_branch,
        content=run.content,
        left_out=run.left_out or None,
        handoff=run.handoff or None,
        overlaps=run.overlaps or None,
    )


def _step_state(run: RunRecord, position: int) -> StepState:
    step = run.steps[position]
    rounds_used = run.rounds_used.get(step.name)
    state = StepState(
        name=step.name, roles=step.roles, state="pending", rounds_used=rounds_used, runs=step.runs or None
    )
    if run.status == "finished" or (position < run.position and position != run.repeat):
        return state.replace(state="done")
    if position == run.position and run.status != "cancelled":
        return state.replace(state="current")
    return state


def _setback(tx: Transaction, run: RunRecord) -> str | None:
    last = next(event for event in reversed(tx.all(EVENTS.of(run.id))) if event.what != "blocked")
    if last.what == "outdated":
        return f"The run is back at {last.step}: {last.note}."
    return f"The run is back at {run.step.name}: {last.note}" if last.what in ("failed", "reopened") else None


def _job_notice(run: RunRecord) -> str | None:
    if run.job is None:
        return None
    if run.held:
        state = f"{run.step.name} is not complete yet: Teamgraph has to {wording.job(run)} first. Change no file. "
        state += "If they pass, the run goes on by itself; a failure goes back by mail, with its output."
    else:
        state = f"Next, Teamgraph has to {wording.job(run)}."
    return (
        f"{state} `teamgraph mcp` and `teamgraph run` start that themselves. "
        f"With any other client, it waits until {run.person} runs `teamgraph run advance {run.id}` in the checkout."
    )


def _summary(run: RunRecord) -> Run:
    return Run(
        **run.model_dump(include=_SUMMARY_FIELDS),
        step=run.step.name if run.is_open else None,
        waiting_for=run.waiting_for or None,
        requests={request.to: request.message for request in run.asks.values()} or None,
        agents=(run.agents | run.assigned or None) if run.verifies or run.assigned else None,
        checkout=(run.checkout or None) if run.verifies else None,
        job=run.job,
        to_verify=run.to_verify if run.job == "verify" else None,
        ready_to_land=run.ready_to_land or None,
    )
