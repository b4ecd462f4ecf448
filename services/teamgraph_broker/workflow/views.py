"""Builds the replies that show runs."""

from teamgraph_broker.budget import within_budget
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow.records import EVENTS, RUNS, RunRecord
from teamgraph_contracts.operations.workflow import Run, Runs, StepState

_CLOSED_RUNS_SHOWN = 5
_HISTORY_CHARACTERS = 20_000


def show(tx: Transaction, id: int | None) -> Runs:
    """Return one run with its history, or a summary of the open and the latest closed runs."""
    if id is None:
        return Runs(runs=[_summary(run) for run in RUNS.latest(tx, tx.count(RUNS.open) + _CLOSED_RUNS_SHOWN)])
    run = RUNS.find(tx, id)
    latest = within_budget(reversed(tx.all(EVENTS.of(id))), lambda event: event.note or "", _HISTORY_CHARACTERS)
    return Runs(runs=[with_steps(run).replace(changed=run.changed or None, history=latest[::-1])])


def result(tx: Transaction, run: RunRecord) -> Runs:
    """Return the reply to an action. If the run went back, it says why, so that it is not taken for a success."""
    last = next(event for event in reversed(tx.all(EVENTS.of(run.id))) if event.what != "blocked")
    note = f"The run is back at {last.step}: {last.note}." if last.what == "outdated" else None
    return Runs(runs=[_summary(run)], note=note)


def for_fingerprinting(run: RunRecord) -> Run:
    """Return the summary with the fields that a client needs to fingerprint its checkout."""
    commits = True if run.may_commit else None
    return _summary(run).replace(base=run.base, documents=run.files_of(run.documents) or None, commits=commits)


def with_steps(run: RunRecord) -> Run:
    steps = []
    for position, step in enumerate(run.steps):
        state = StepState(name=step.name, roles=step.roles, state="pending", rounds_used=run.rounds_used.get(step.name))
        if run.status == "finished" or (position < run.position and position != run.repeat):
            state = state.replace(state="done")
        elif position == run.position and run.status != "cancelled":
            state = state.replace(state="current")
        steps.append(state)
    return for_fingerprinting(run).replace(steps=steps, paths=run.paths or None)


def _summary(run: RunRecord) -> Run:
    fields = run.model_dump(include={"id", "title", "workflow", "status", "owner", "updated", "problem", "commit"})
    step = run.step.name if run.status in ("running", "blocked") else None
    return Run(**fields, step=step, waiting_for=run.waiting_for or None)
