"""Tells runs that they change the same files, once for each pair."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.workflow import approvals, course
from teamgraph_broker.workflow.records import RUNS, RunRecord, active_runs, save
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.evidence import changes_within
from teamgraph_contracts.operations.shipping import RunChanges


def report_changes(tx: Transaction, caller: Caller, request: RunChanges) -> None:
    """Take the paths that a worktree has changed while a step is under way. They count for no approval."""
    run = RUNS.find(tx, request.id)
    if not run.worktree or run.status != "running" or run.job:
        return
    if caller.kind == "agent" and caller.name not in run.waiting_for:
        return  # Its report may have been under way when the step was completed.
    changed = approvals.listed_paths(changes_within(dict.fromkeys(request.paths, ""), run.paths, run.left_out))
    if changed != run.changed:
        # Work has begun, so the request stays with the agent that has it.
        save(tx, tell(tx, run.replace(changed=changed, agents=run.agents | run.asked_agents)))


def tell(tx: Transaction, run: RunRecord) -> RunRecord:
    """Tell the run of each new overlap, and the other run too. Return the run unsaved."""
    if not run.branch or not run.changed:
        return run
    for other in active_runs(tx):
        if not other.branch or other.status == "cancelled" or other.id in (run.id, *run.overlaps):
            continue
        if shared := sorted(set(run.changed) & set(other.changed)):
            _notify(tx, run, other, shared)
            run = run.replace(overlaps=[*run.overlaps, other.id])
            save(tx, other.replace(overlaps=[*other.overlaps, run.id]))
    return run


def _notify(tx: Transaction, run: RunRecord, other: RunRecord, shared: list[str]) -> None:
    text = (
        f"{run.label} and {other.label} both change {approvals.format_paths(shared)}. "
        "Whichever lands second may have to resolve a conflict, so keep the edits there small."
    )
    names = [name for each in (run, other) if each.is_open for name in (*_implementers(each), each.owner)]
    for name in dict.fromkeys(names):
        inboxes.post(tx, inboxes.WORKFLOW, name, text)


def _implementers(run: RunRecord) -> list[str]:
    agents = run.agents | run.asked_agents
    return [agents[role] for role in run.steps[course.implementation(run, run.position + 1)].roles if role in agents]
