"""Takes the reports of a run's jobs. A report that is not due changes nothing, so each may be repeated."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail.inboxes import WORKFLOW
from teamgraph_broker.presence.roster import TeamState
from teamgraph_broker.workflow import approvals, evidence, machine, overlaps
from teamgraph_broker.workflow.actions import StepContext
from teamgraph_broker.workflow.records import HELD_CONTENT, RUNS, RunRecord, add_event, retract_claim, save
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.evidence import describe
from teamgraph_contracts.operations.shipping import RunCommitted, RunPrepared, RunShelved, RunVerified
from teamgraph_contracts.operations.workflow import CheckoutContent
from teamgraph_core.errors import Conflict, Invalid

_MAX_FAILURES_SHOWN = 3


def prepared(tx: Transaction, report: RunPrepared, team: TeamState) -> RunRecord:
    run = RUNS.find(tx, report.id)
    # A run that was cancelled meanwhile has to know its worktree, so that it is put away.
    if run.job != "prepare" and (run.job != "shelve" or run.base):
        return run
    run = run.replace(
        branch=report.branch or run.branch,
        worktree=report.worktree or run.worktree,
        base_branch=report.base_branch or run.base_branch,
    )
    evidence.store(tx, run, [report.setup] if report.setup else [])
    if run.job == "shelve":
        return save(tx, run.replace(base=report.content.base if report.content else None))
    if report.setup and report.setup.outcome != "passed":
        detail = evidence.describe_failure(report.setup)
        return machine.block(tx, run, (report.problem or describe(report.setup)).rstrip(". \n"), detail)
    if report.problem:
        return machine.block(tx, run, report.problem.rstrip(". \n"), "")
    if report.content is None or not run.worktree:
        raise Invalid("content, worktree: both are required, unless problem says why there is no worktree.")
    run = approvals.track_changes(tx, run, report.content)
    add_event(tx, run, WORKFLOW, "prepared", f"{run.worktree}, on {run.branch}")
    return machine.enter(tx, run, 0, report.content, team)


def verified(tx: Transaction, caller: Caller, report: RunVerified, context: StepContext) -> RunRecord:
    run, team = RUNS.find(tx, report.id), context.team
    held = tx.get(HELD_CONTENT, run.id)
    if run.job != "verify" or held is None or report.expected not in (None, run.content):
        return run
    reported_id = approvals.content_id_of(run, report.content)
    _require_same_checkout(caller, run, reported_id)
    content = context.checkout or report.content
    if problem := approvals.paths_problem(tx, run, report.content):
        # The content's id leaves those files out, so evidence that was kept would count after they are undone.
        return machine.fail(tx, approvals.track_changes(tx, run, content), problem, content, team)
    found = [each for each in report.evidence if each.content == reported_id]
    evidence.store_warnings(tx, run, reported_id, report.warnings)
    evidence.store(tx, run, found)
    due = [each for each in found if each.command in run.to_verify and evidence.is_up_to_date(each, team.policy)]
    failures = [each for each in due if each.outcome != "passed"]
    if failures and reported_id == run.content:
        reason = "\n".join(map(evidence.describe_failure, failures[:_MAX_FAILURES_SHOWN]))
        return machine.fail(tx, approvals.track_changes(tx, run, content), reason, content, team)
    for seen in (content, report.content):
        if outdated := _outdated_since(tx, run, held, seen):
            return _void(tx, run, outdated, content, team)
    needed = evidence.needed_to_complete(run) if run.held else evidence.needed_to_ask(run)
    if missing := evidence.missing(tx, run, needed, team.policy):
        return save(tx, run.replace(to_verify=missing))
    return _release(tx, run, held, team)


def committed(tx: Transaction, report: RunCommitted, context: StepContext) -> RunRecord:
    run, team = RUNS.find(tx, report.id), context.team
    approved = tx.get(HELD_CONTENT, run.id)
    if run.job != "commit" or approved is None:
        return run
    content = context.checkout or report.content
    if report.failure:
        evidence.store(tx, run, [report.failure])
        reason = evidence.describe_failure(report.failure)
        return machine.fail(tx, approvals.track_changes(tx, run, content), reason, content, team)
    if outdated := _outdated_since(tx, run, approved, content):
        return _void(tx, run, outdated, content, team)
    if content.committed is None:
        raise Invalid("content: it lacks `committed`, which shows what the branch holds.")
    if paths := approvals.differing(approved.files, content.committed):
        raise Conflict(f"The commit differs from what run {run.id} approved, in {approvals.format_paths(paths)}.")
    evidence.drop_hook_refusals(tx, run, team.policy)
    add_event(tx, run, WORKFLOW, "committed", f"{content.head[:12]} on {run.branch}")
    return machine.finish(tx, run.replace(commit=content.head))


def shelved(tx: Transaction, report: RunShelved) -> RunRecord:
    run = RUNS.find(tx, report.id)
    worktree = run.worktree if report.kept else None
    if run.landed:
        return run if worktree == run.worktree else save(tx, run.replace(worktree=worktree))
    if run.job != "shelve":
        return run
    note = f"{report.commit[:12]} on {run.branch}" if report.commit else "there was no work to keep"
    add_event(tx, run, WORKFLOW, "shelved", f"{note}. {report.kept}" if report.kept else note)
    branch = run.branch if report.commit or report.kept else None
    return save(tx, run.replace(due=None, commit=report.commit, branch=branch, worktree=worktree))


def _require_same_checkout(caller: Caller, run: RunRecord, reported_id: str) -> None:
    """Without a worktree, the files of any other checkout would void a completion that is sound."""
    completed_in = run.held.checkout if run.held and not run.branch else ""
    if reported_id != run.content and completed_in and caller.checkout not in ("", completed_in):
        raise Conflict(
            f"{run.step.name} of run {run.id} was completed in another checkout. "
            f"Run `teamgraph run advance {run.id}` there."
        )


def _outdated_since(
    tx: Transaction, run: RunRecord, held: CheckoutContent, content: CheckoutContent
) -> approvals.Outdated | None:
    approvals.require_base(run, content)
    paths = approvals.differing(held.files, approvals.changes(run, content))
    return approvals.first_outdated(tx, run, content) or (approvals.Outdated(run.position, paths) if paths else None)


def _void(
    tx: Transaction, run: RunRecord, outdated: approvals.Outdated, content: CheckoutContent, team: TeamState
) -> RunRecord:
    run = overlaps.tell(tx, approvals.track_changes(tx, run, content))
    return machine.go_back(tx, run, outdated, content, team)


def _release(tx: Transaction, run: RunRecord, content: CheckoutContent, team: TeamState) -> RunRecord:
    completion = run.held
    passed = [describe(each) for each in evidence.current(tx, run) if each.outcome == "passed"]
    add_event(tx, run, WORKFLOW, "verified", "; ".join(passed) or "the policy has none of its commands any more")
    retract_claim(tx, run)
    run = machine.clear_job(tx, run)
    return machine.complete(tx, run, completion, content, team) if completion else machine.resume(tx, run, team)
