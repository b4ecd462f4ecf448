"""What callers may do to a run, and when."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.crew import Crew
from teamgraph_broker.workflow import approvals, machine, requests
from teamgraph_broker.workflow.runs import RUNS, Progress, record
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.workflow import CheckoutContent, WorkflowCall
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.workflow import PERSON, Step
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from teamgraph_core.workspace.fingerprints import DELETED

Rules = list[str] | None
"""The team's rules that apply to the run. None when memory did not answer."""


def start(transaction: Transaction, caller: Caller, request: WorkflowCall, crew: Crew, rules: Rules) -> Progress:
    if request.title is None:
        raise Invalid("title: required to start a run. Say in a line what is to change.")
    name, roles = request.workflow or crew.policy.workflow.default, crew.policy.roles.values()
    run = Progress(
        id=RUNS.new_id(transaction),
        updated=transaction.now,
        title=request.title,
        workflow=name,
        steps=_steps(caller, crew.policy, name),
        owner=caller.name,
        person=f"@{caller.person}",
        paths=request.paths,
        handoff=[role.handoff for role in roles if role.handoff],
        scratch=[folder for role in roles for folder in role.scratch],
        rules=rules,
    )
    if request.content:
        run = approvals.observe(transaction, run, request.content)
    record(transaction, run, caller.name, "started", request.note, file=request.file)
    return machine.enter(transaction, run, 0, request.content, crew)


def complete(
    transaction: Transaction, caller: Caller, run: Progress, request: WorkflowCall, crew: Crew, rules: Rules
) -> Progress:
    role = _require_turn(caller, run, request.step)
    content = _require_deliverables(run, request)
    step, run = run.step, approvals.observe(transaction, run, content)
    if rules is not None:
        run = run.replace(rules=rules)
    if step.commits and not approvals.first_outdated(transaction, run, content):
        _require_commit(transaction, run, content)
    what = request.outcome if step.on_reject and request.outcome else "done"
    record(transaction, run, caller.name, what, request.note, file=request.file)
    files = {each: file for each, file in run.documents.get(step.name, {}).items() if each != role}
    run = requests.withdraw(transaction, run, role).replace(
        rejected=run.rejected or what == "rejected",
        documents=run.documents | {step.name: files | ({role: request.file} if request.file else {})},
    )
    if not run.asks:
        return machine.proceed(transaction, run, content, crew)
    if not run.rejected and (outdated := approvals.first_outdated(transaction, run, content)):
        return machine.go_back(transaction, run, outdated, content, crew)
    return RUNS.save(transaction, run)


def cancel(transaction: Transaction, caller: Caller, run: Progress, note: str | None) -> Progress:
    if caller.kind == "agent" and not caller.orchestrator and caller.name != run.owner:
        raise Forbidden(f"Only {run.owner}, who started it, an orchestrator or a person can cancel run {run.id}.")
    record(transaction, run, caller.name, "cancelled", note)
    news = f"was cancelled by {caller.name}{f': {note}' if note else '.'}"
    return machine.close(transaction, run.replace(status="cancelled"), caller.name, news)


def unblock(transaction: Transaction, caller: Caller, run: Progress, note: str | None, crew: Crew) -> Progress:
    if run.status != "blocked":
        raise Conflict(f"Run {run.id} is not blocked. {_standing(run)}")
    record(transaction, run, caller.name, "unblocked", note)
    used = {name: rounds for name, rounds in run.rounds_used.items() if rounds < run.steps[run.index(name)].rounds}
    return requests.ask(transaction, requests.withdraw(transaction, run, *run.asks).replace(rounds_used=used), crew)


def commit_refusal(
    transaction: Transaction, run: Progress, paths: list[str], content: CheckoutContent, crew: Crew
) -> str | None:
    """Why what is staged is not this run's approved change. A run whose approved files have changed goes back."""
    if not may_commit(run):
        return f"Run {run.id} is not ready to be committed. {_standing(run)}"
    run = approvals.observe(transaction, run, content)
    if outdated := approvals.first_outdated(transaction, run, content):
        step = machine.go_back(transaction, run, outdated, content, crew).step.name
        return f"{approvals.named(outdated.paths)} changed after {step}, so run {run.id} has gone back to that step."
    return approvals.commit_problem(transaction, run, content, paths)


def may_commit(run: Progress) -> bool:
    return run.status == "running" and run.step.commits


def open_run(transaction: Transaction, id: int) -> Progress:
    """Raises NotFound or Conflict."""
    run = RUNS.find(transaction, id)
    if not transaction.has(RUNS.open, id):
        raise Conflict(f"Run {id} is {run.status}.")
    return run


def _steps(caller: Caller, policy: Policy, name: str) -> list[Step]:
    names, allowed = policy.workflow.names, policy.workflow.allowed
    if name not in names:
        raise Invalid(f"There is no workflow {name!r}.{suggest(name, names)} Workflows: {', '.join(names)}.")
    if caller.kind == "agent" and allowed is not None and name not in allowed:
        raise Forbidden(f"Only a person may start the workflow {name}. You may start: {', '.join(allowed) or 'none'}.")
    steps = policy.workflow.steps_of(name)
    if missing := sorted({role for step in steps for role in step.roles} - {PERSON, *policy.all_roles}):
        raise Invalid(
            f"The workflow {name} needs the roles {', '.join(missing)}, which this project lacks. "
            "`teamgraph init --team` writes them, or declare steps of your own under [workflow.steps]."
        )
    return steps


def _require_turn(caller: Caller, run: Progress, step: str | None) -> str:
    """Returns the role in which the caller completes the step."""
    if step is None:
        raise Invalid(f"step: name the step that you completed. {_standing(run)}")
    if run.status == "blocked" or step != run.step.name:
        raise Conflict(f"Run {run.id} cannot have {step} completed now. {_standing(run)}")
    role = PERSON if caller.kind == "person" else caller.role
    if role not in run.step.roles or (role == PERSON and caller.kind != "person"):
        raise Forbidden(f"Only {' and '.join(run.step.roles)} can complete {step}, and your role is {role}.")
    if role not in run.asks:
        raise Conflict(f"The role {role} has done its part of {step}. {_standing(run)}")
    return role


def _require_deliverables(run: Progress, request: WorkflowCall) -> CheckoutContent:
    step, content = run.step, request.content
    if step.on_reject and request.outcome is None:
        raise Invalid(f"outcome: {step.name} is a verdict, so say approved or rejected.")
    if request.outcome == "rejected" and not step.on_reject:
        raise Invalid(f"outcome: {step.name} cannot be rejected. If you cannot do it, tell {run.owner}.")
    if request.outcome == "rejected" and not ((request.note or "").strip() or request.file):
        raise Invalid("note: say why it is rejected, or give the file that does.")
    if step.writes_file and request.file is None:
        raise Invalid(f"file: {step.name} is completed with the file that you wrote, for the next steps to read.")
    if request.file and not step.writes_file and (judged := _to_revise(run)) and request.file not in judged:
        # The verdict and the later steps would go on reading the old version.
        raise Invalid(
            f"file: make your changes in {', '.join(judged)} itself, and leave file out. A note says the rest."
        )
    if content is None:
        raise Invalid(
            "Approvals are bound to content, and the broker cannot see your checkout. Connect through "
            f"`teamgraph mcp`, use `teamgraph run complete`, or pass `teamgraph run content {run.id}` as content."
        )
    if request.file and content.documents.get(request.file, DELETED) == DELETED:
        raise Invalid(f"file: {request.file} is no file. Write it first, and give its path from the repository's root.")
    return content


def _to_revise(run: Progress) -> list[str]:
    """The files that the previous step judged, if its rejection leads to this one."""
    previous = run.steps[run.position - 1]
    return run.files_of(previous.reads) if run.position and previous.on_reject == run.step.name else []


def _require_commit(transaction: Transaction, run: Progress, content: CheckoutContent) -> None:
    if not run.changed:
        within = f" in {', '.join(run.paths)}" if run.paths else ""
        raise Conflict(f"Run {run.id} has changed nothing{within}, so it has nothing to commit. Cancel it.")
    if content.head == run.base:
        raise Conflict(f"Nothing has been committed since run {run.id} began. Commit, then complete this step.")
    if problem := approvals.commit_problem(transaction, run, content):
        raise Conflict(f"{problem} Commit the approved change as it is, then complete this step.")


def _standing(run: Progress) -> str:
    if run.status == "blocked":
        return f"It is blocked until {run.person} decides: {run.problem}."
    return f"It is at {run.step.name}, waiting for {', '.join(each.to for each in run.asks.values())}."
