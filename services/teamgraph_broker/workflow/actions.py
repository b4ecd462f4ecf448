"""The actions on a run, and the checks of who may take each and when."""

from typing import NamedTuple

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import ROSTER, TeamState
from teamgraph_broker.workflow import (
    approvals,
    course,
    evidence,
    machine,
    overlaps,
    requests,
    tasks,
    usage,
    views,
    wording,
    worktrees,
)
from teamgraph_broker.workflow.records import RUNS, Completion, RunRecord, add_event, retract_claim, save
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.shipping import RunAssign
from teamgraph_contracts.operations.workflow import CheckoutContent, CommitCheck, CommitVerdict, WorkflowCall
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.workflow import PERSON, Step
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from teamgraph_core.workspace.fingerprints import DELETED


class StepContext(NamedTuple):
    """What starting or completing a step needs from outside the log."""

    team: TeamState
    rules: list[str] | None
    """The team's rules that apply to the run, or None if memory did not answer."""
    checkout: CheckoutContent | None = None
    """The fingerprints of the caller's checkout, if the broker can see it."""


def start(tx: Transaction, caller: Caller, request: WorkflowCall, context: StepContext) -> RunRecord:
    if request.title is None:
        raise Invalid("title: required to start a run. Say in a line what is to change.")
    policy = context.team.policy
    name, roles = request.workflow or policy.workflow.default, policy.roles.values()
    run = RunRecord(
        id=RUNS.new_id(tx),
        updated=tx.now,
        started=tx.now,
        start_file=request.file,
        checkout=caller.checkout,
        title=request.title,
        workflow=name,
        steps=_require_workflow(caller, policy, name),
        owner=caller.name,
        person=f"@{caller.person}",
        paths=request.paths,
        handoff=[role.handoff for role in roles if role.handoff],
        scratch=[folder for role in roles for folder in role.scratch],
        rules=context.rules,
        verifies=policy.workflow.worktrees or bool(policy.commands),
    )
    add_event(tx, run, caller.name, "started", request.note, file=request.file)
    if policy.workflow.worktrees:
        ports = worktrees.free_ports(tx, caller.project, run.id)
        run = save(tx, run.replace(branch=worktrees.branch_name(run.id, run.title), ports=ports, due="prepare"))
        return _announce_job(tx, caller, request, run)
    if content := approvals.verify(run, request.content, context.checkout):
        run = approvals.track_changes(tx, run, content)
    return machine.enter(tx, run, 0, content, context.team)


def complete(tx: Transaction, caller: Caller, id: int, request: WorkflowCall, context: StepContext) -> RunRecord:
    run = _find_open(tx, id)
    step, roles = run.step, _require_turn(caller, run, request)
    _require_deliverables(run, request)
    content = _require_content(run, request, context)
    if approvals.content_id_of(run, content) == run.content:
        retract_claim(tx, run)
    run = approvals.track_changes(tx, machine.clear_job(tx, run), content)
    if course.is_working(step) and (problem := approvals.paths_problem(tx, run, content)):
        raise Conflict(problem)
    if context.rules is not None:
        run = run.replace(rules=context.rules)
    if step.commits and not approvals.first_outdated(tx, run, content):
        _require_commit(tx, run, content)
    completion = Completion(
        actor=caller.name,
        roles=roles,
        outcome=request.outcome if step.on_reject and request.outcome else "done",
        note=request.note,
        file=request.file,
        stands_in=caller.kind == "person" and roles != [PERSON],
        checkout=caller.checkout,
    )
    files = {author: file for author, file in run.documents.get(step.name, {}).items() if author not in roles}
    if request.file:
        files[roles[0]] = request.file
    if caller.kind == "agent":
        usage.end_turn(tx, run, caller.name, caller.role)
    run = requests.answer(tx, run, completion).replace(documents=run.documents | {step.name: files})
    run = machine.complete(tx, overlaps.tell(tx, run), completion, content, context.team)
    return _announce_job(tx, caller, request, run)


def cancel(tx: Transaction, caller: Caller, id: int, note: str | None) -> RunRecord:
    run = RUNS.find(tx, id)
    if not run.is_open and not run.ready_to_land:
        raise Conflict(f"Run {id} has landed." if run.landed else f"Run {id} is {run.status}.")
    if caller.kind == "agent" and not caller.orchestrator and caller.name != run.owner:
        raise Forbidden(f"Only {run.owner}, who started it, an orchestrator or a person can cancel run {id}.")
    add_event(tx, run, caller.name, "cancelled", note)
    tasks.follow(tx, run, "todo", "was cancelled")
    news = f"was cancelled by {caller.name}{f': {note}' if note else '.'}"
    run = machine.clear_job(tx, run).replace(status="cancelled", due="shelve" if run.branch else None)
    return machine.close(tx, run, caller.name, news)


def unblock(tx: Transaction, caller: Caller, id: int, note: str | None, team: TeamState) -> RunRecord:
    run = _find_open(tx, id)
    if run.status != "blocked":
        raise Conflict(f"Run {id} is not blocked. {wording.state(run)}")
    add_event(tx, run, caller.name, "unblocked", note)
    tasks.follow(tx, run, "in_progress", "was unblocked")
    used = {name: rounds for name, rounds in run.rounds_used.items() if rounds < run.steps[run.index(name)].rounds}
    return machine.resume(tx, requests.withdraw(tx, run, *run.asks).replace(rounds_used=used), team)


def assign(tx: Transaction, caller: Caller, request: RunAssign) -> RunRecord:
    """Give roles of the run to agents for good, and pass them the requests that others have."""
    run = _find_open(tx, request.id)
    roles = sorted({role for step in run.steps for role in step.roles} - {PERSON})
    for role, name in request.agents.items():
        if role not in roles:
            raise Invalid(f"agents: run {run.id} has no step for {role!r}. Its roles: {', '.join(roles) or 'none'}.")
        if (member := tx.get(ROSTER, name)) and member.role != role:
            raise Invalid(f"agents: {name} has the role {member.role}, so it cannot complete the steps of {role}.")
    if request.task is not None:
        run = tasks.link(tx, caller, run, request.task)
    if new := [f"{role} to {name}" for role, name in request.agents.items() if run.assigned.get(role) != name]:
        add_event(tx, run, caller.name, "assigned", ", ".join(new))
    run = save(tx, run.replace(assigned=run.assigned | request.agents))
    for role, holder in run.asked_agents.items():
        if run.assigned.get(role, holder) != holder:
            run = requests.move(tx, run, role, run.assigned[role])
    return run


def check_commit(tx: Transaction, request: CommitCheck, team: TeamState) -> CommitVerdict:
    """Decide whether what is staged is a run's approved change. A run whose approved files have changed goes back."""
    if not team.policy.workflow.required_for_commit:
        return CommitVerdict(allowed=True)
    if request.run is None or request.content is None:
        runs = tx.all(RUNS.open)
        states = "".join(f" {run.label} is at {run.step.name}." for run in runs[:5])
        advice = states or " Start one with the workflow tool or `teamgraph run start`."
        return CommitVerdict(
            allowed=False,
            refusal=f"This project takes a commit only from a run that has passed every other step.{advice}",
            candidates=[views.for_fingerprinting(run) for run in runs if run.may_commit],
        )
    refusal = _commit_refusal(tx, _find_open(tx, request.run), request.paths, request.content, team)
    return CommitVerdict(allowed=refusal is None, refusal=refusal)


def _commit_refusal(
    tx: Transaction, run: RunRecord, paths: list[str], content: CheckoutContent, team: TeamState
) -> str | None:
    if run.branch:
        return f"Run {run.id} has a worktree, so Teamgraph makes its commit, on {run.branch}."
    if not run.may_commit:
        return f"Run {run.id} is not ready to be committed. {wording.state(run)}"
    run = approvals.track_changes(tx, run, content)
    if outdated := approvals.first_outdated(tx, run, content):
        run = machine.go_back(tx, run, outdated, content, team)
        changed = approvals.format_paths(outdated.paths)
        refusal = f"{changed} changed after {run.step.name}, so run {run.id} has gone back to that step."
        return f"{refusal} {wording.state(run)}" if run.job else refusal
    if evidence.missing(tx, run, evidence.needed_to_ask(run), team.policy):
        # A file that no step binds has changed, or a command's line has.
        run = machine.enter(tx, run, run.position, content, team)
        return f"Run {run.id} has no evidence for this content yet. {wording.state(run)}"
    return approvals.commit_problem(tx, run, content, paths)


def _announce_job(tx: Transaction, caller: Caller, request: WorkflowCall, run: RunRecord) -> RunRecord:
    """Tell the run's person of a job that nobody starts: a client that sends no fingerprints is none of ours."""
    if run.job and caller.kind == "agent" and request.content is None:
        news = f"{run.label} waits for Teamgraph to {wording.job(run)}, which the client of {caller.name} cannot start."
        inboxes.post(tx, inboxes.WORKFLOW, run.person, f"{news} Run `teamgraph run advance {run.id}` in the checkout.")
    return run


def _find_open(tx: Transaction, id: int) -> RunRecord:
    run = RUNS.find(tx, id)
    if not tx.has(RUNS.open, id):
        raise Conflict(f"Run {id} is {run.status}.")
    return run


def _require_workflow(caller: Caller, policy: Policy, name: str) -> list[Step]:
    names, allowed = policy.workflow.names, policy.workflow.allowed
    if name not in names:
        raise Invalid(f"There is no workflow {name!r}.{suggest(name, names)} Workflows: {', '.join(names)}.")
    if caller.kind == "agent" and allowed is not None and name not in allowed:
        raise Forbidden(f"Only a person may start the workflow {name}. You may start: {', '.join(allowed) or 'none'}.")
    steps = policy.workflow.steps_of(name, policy.commands)
    if missing := sorted({role for step in steps for role in step.roles} - {PERSON, *policy.all_roles}):
        raise Invalid(
            f"The workflow {name} needs the roles {', '.join(missing)}, which this project lacks. "
            "`teamgraph init --team` writes them, or declare steps of your own under [workflow.steps]."
        )
    return steps


def _require_turn(caller: Caller, run: RunRecord, request: WorkflowCall) -> list[str]:
    """Return the roles in which the caller completes the step. A held completion may be made again."""
    step = request.step
    if step is None:
        raise Invalid(f"step: name the step that you completed. {wording.state(run)}")
    if run.status == "blocked" or step != run.step.name or (run.job and not run.held):
        raise Conflict(f"Run {run.id} cannot have {step} completed now. {wording.state(run)}")
    awaited = run.held.roles if run.held else list(run.asks)
    if run.held and len(awaited) > 1 and (caller.kind != "person" or request.role):
        raise Conflict(f"{run.held.actor} has done {step} for {' and '.join(awaited)}. {wording.state(run)}")
    if caller.kind == "person":
        if request.role is None and PERSON not in run.step.roles:
            return awaited
        role = request.role or PERSON
        if role not in run.step.roles:
            raise Invalid(f"role: {step} is a step of {' and '.join(run.step.roles)}, and not of {role}.")
    else:
        role = caller.role
        if request.role not in (None, role):
            raise Forbidden("Only a person can stand in for another role.")
        if role not in run.step.roles or role == PERSON:
            raise Forbidden(f"Only {' and '.join(run.step.roles)} can complete {step}, and your role is {role}.")
    if role not in awaited:
        raise Conflict(f"The role {role} has done its part of {step}. {wording.state(run)}")
    return [role]


def _require_deliverables(run: RunRecord, request: WorkflowCall) -> None:
    step, previous = run.step, run.steps[run.position - 1]
    if step.on_reject and request.outcome is None:
        raise Invalid(f"outcome: {step.name} is a verdict, so say approved or rejected.")
    if request.outcome == "rejected" and not step.on_reject:
        raise Invalid(f"outcome: {step.name} cannot be rejected. If you cannot do it, tell {run.owner}.")
    if request.outcome == "rejected" and not ((request.note or "").strip() or request.file):
        raise Invalid("note: say why it is rejected, or give the file that does.")
    if step.writes_file and request.file is None:
        raise Invalid(f"file: {step.name} is completed with the file that you wrote, for the next steps to read.")
    to_revise = run.files_of(previous.reads) if run.position > 0 and previous.on_reject == step.name else []
    if request.file and not step.writes_file and to_revise and request.file not in to_revise:
        # The verdict and the later steps would go on reading the old version.
        files = ", ".join(to_revise)
        raise Invalid(f"file: make your changes in {files} itself, and leave file out. A note says the rest.")


def _require_content(run: RunRecord, request: WorkflowCall, context: StepContext) -> CheckoutContent:
    content = approvals.verify(run, request.content, context.checkout)
    if content is None:
        raise Invalid(
            "Approvals are bound to content, and the broker cannot see your checkout. Connect through "
            f"`teamgraph mcp`, use `teamgraph run complete`, or pass `teamgraph run content {run.id}` as content."
        )
    if request.file and content.documents.get(request.file, DELETED) == DELETED:
        raise Invalid(f"file: {request.file} is no file. Write it first, and give its path from the repository's root.")
    return content


def _require_commit(tx: Transaction, run: RunRecord, content: CheckoutContent) -> None:
    if not run.changed:
        within = f" in {', '.join(run.paths)}" if run.paths else ""
        raise Conflict(f"Run {run.id} has changed nothing{within}, so it has nothing to commit. Cancel it.")
    if run.branch:
        return
    if content.head == run.base:
        raise Conflict(f"Nothing has been committed since run {run.id} began. Commit, then complete this step.")
    if problem := approvals.commit_problem(tx, run, content):
        raise Conflict(f"{problem} Commit the approved change as it is, then complete this step.")
