"""Records how a landing ended. A run that could not land is reopened at the step that wrote the code."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.mail.inboxes import WORKFLOW
from teamgraph_broker.presence.roster import TeamState
from teamgraph_broker.workflow import approvals, course, evidence, machine, tasks, wording
from teamgraph_broker.workflow.records import RUNS, RunRecord, add_event, save
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.shipping import RunLanding
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.excerpts import one_line, shortened

_MAX_CONFLICTS_LISTED = 40
_CONFLICT_CHARACTERS = 300


def record(tx: Transaction, caller: Caller, report: RunLanding, team: TeamState) -> RunRecord:
    run = RUNS.find(tx, report.id)
    is_setback = report.outcome in ("conflict", "failed")
    if run.landed or (is_setback and run.is_open and run.reopened):
        return run
    # A run can be cancelled while it is being landed, and the base has its change all the same.
    has_landed_anyway = report.outcome == "landed" and run.status == "cancelled" and run.commit is not None
    if not run.ready_to_land and not has_landed_anyway:
        reason = wording.state(run) if run.branch else "It has no branch."
        raise Conflict(f"Run {run.id} is not ready to land. {reason}")
    if report.outcome == "pull_request" and report.url and report.url == run.pull_request:
        return run
    evidence.store(tx, run, report.evidence)
    if is_setback:
        return _reopen(tx, run, report, team)
    if report.outcome == "landed":
        return _land(tx, caller, run, report)
    if not report.url:
        raise Invalid("url: say where the pull request is.")
    add_event(tx, run, caller.name, "pull_request", report.url)
    return save(tx, run.replace(pull_request=report.url))


def _land(tx: Transaction, caller: Caller, run: RunRecord, report: RunLanding) -> RunRecord:
    if report.commit is None:
        raise Invalid("commit: say at which commit the base took the change.")
    place = f"on {run.base_branch or 'its base'} as commit {report.commit[:12]}"
    add_event(tx, run, caller.name, "landed", place)
    if run.owner != caller.name:
        inboxes.post(tx, WORKFLOW, run.owner, f"{run.label} has landed {place}.")
    tasks.follow(tx, run, "done", f"has landed {place}")
    return save(tx, run.replace(status="finished", due=None, landed=report.commit))


def _reopen(tx: Transaction, run: RunRecord, report: RunLanding, team: TeamState) -> RunRecord:
    if report.content is None:
        raise Invalid("content: give the worktree's fingerprints on its new base, so that the run can go on there.")
    position = course.implementation(run, len(run.steps))
    run = run.replace(status="running", reopened=True, base=None, commit=None, rounds_used={}, repeat=None)
    run = approvals.track_changes(tx, run, report.content)
    add_event(tx, run, WORKFLOW, "reopened", _describe_setback(run, report), step=run.steps[position].name)
    return machine.enter(tx, run, position, report.content, team)


def _describe_setback(run: RunRecord, report: RunLanding) -> str:
    base = f"{run.base_branch or 'its base'} at {(run.base or '')[:12]}"
    if report.outcome == "conflict":
        listed = report.conflicts[:_MAX_CONFLICTS_LISTED]
        lines = [
            f"it conflicts with {base}. The worktree is on that base, with the change applied. "
            "Each conflict has to be resolved so that the work of both sides is kept:",
            *(f"- {shortened(one_line(conflict), _CONFLICT_CHARACTERS)}" for conflict in listed),
        ]
        if len(report.conflicts) > len(listed):
            lines.append(f"- and {len(report.conflicts) - len(listed)} more")
    else:
        failures = [each for each in report.evidence if each.outcome != "passed"]
        lines = [
            f"it fails together with {base}. The worktree is on that base, with the change applied.",
            *map(evidence.describe_failure, failures[:1]),
        ]
    return "\n".join([*lines, report.problem] if report.problem else lines)
