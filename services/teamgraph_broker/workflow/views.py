"""What readers see of a run."""

from teamgraph_broker.budget import latest_within_budget
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow.runs import EVENTS, Progress
from teamgraph_contracts.operations.workflow import Run, StepState

_HISTORY_CHARACTERS = 20_000


def in_brief(run: Progress) -> Run:
    is_open = run.status in ("running", "blocked")
    return Run(
        id=run.id,
        title=run.title,
        workflow=run.workflow,
        status=run.status,
        owner=run.owner,
        updated=run.updated,
        step=run.step.name if is_open else None,
        waiting_for=[each.to for each in run.asks.values()] or None,
        problem=run.problem,
        commit=run.commit,
    )


def for_describing(run: Progress) -> Run:
    """With all that `teamgraph_core.client.runs.describe` needs to fingerprint a checkout."""
    return in_brief(run).replace(
        base=run.base,
        documents=run.files_of(list(run.documents)) or None,
        commits=(run.status == "running" and run.step.commits) or None,
    )


def with_steps(run: Progress) -> Run:
    steps = []
    for position, step in enumerate(run.steps):
        is_done = run.status == "finished" or (position < run.position and position != run.repeat)
        is_current = position == run.position and run.status != "cancelled"
        steps.append(
            StepState(
                name=step.name,
                roles=step.roles,
                state="done" if is_done else "current" if is_current else "pending",
                rounds_used=run.rounds_used.get(step.name),
            )
        )
    return for_describing(run).replace(steps=steps, paths=run.paths or None)


def in_full(transaction: Transaction, run: Progress) -> Run:
    events = transaction.all(EVENTS.of(run.id))
    history = latest_within_budget(events, lambda event: event.note or "", _HISTORY_CHARACTERS)
    return with_steps(run).replace(changed=run.changed or None, history=history)
