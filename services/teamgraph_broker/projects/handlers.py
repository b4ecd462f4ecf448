from datetime import UTC, datetime
from pathlib import Path

from teamgraph_broker.context import Broker
from teamgraph_broker.presence import roster
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import projects as api
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.redacting import redacted
from teamgraph_core.errors import DeadlineExceeded, Invalid, Unavailable
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.project_ids import stated_id
from teamgraph_runtime.decoding import decode
from teamgraph_runtime.directory import project_not_found
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()

_MAX_ROOTS = 500


@routes.handle(api.PROJECT_REGISTER)
async def register(broker: Broker, call: Call, request: api.ProjectRegister) -> api.Project:
    path = request.path if call.caller.owner else None

    def merged(known: api.Project | None) -> api.Project:
        project = known or api.Project(id=request.id, name=request.name)
        project = project.replace(roots=list(dict.fromkeys([*project.roots, *request.roots]))[:_MAX_ROOTS])
        if request.move and call.caller.owner:
            return project.replace(git_url=request.git_url, path=path)
        if path and (path == project.path or _has_moved(project, path)):
            return project.replace(git_url=request.git_url or project.git_url, path=path)
        return project.replace(git_url=project.git_url or request.git_url, path=project.path or path)

    return await broker.directory.projects.change(request.id, merged)


def _has_moved(project: api.Project, path: str) -> bool:
    """Return whether the registered folder no longer holds the project, while this machine has the new one."""
    if not (project.path and Path(path).is_dir()):
        return False
    old = find_checkout(project.path)
    try:
        stated = stated_id(old, decode)
    except Invalid:
        return False
    is_there = stated == project.id if stated else bool(old.git_folder)
    return not (is_there and old.root == Path(project.path).resolve())


@routes.handle(api.POLICY_APPLY)
async def apply(broker: Broker, call: Call, request: api.PolicyApply) -> api.AppliedPolicy:
    policy, project_id, now = redacted(request).policy, call.caller.project, datetime.now(UTC)
    if policy.project.id not in (None, project_id):
        raise Invalid(f"This policy is that of the project {policy.project.id}, not of {project_id}.")
    for name, line in request.policy.commands.items():
        # Redacted, it would run as another command.
        if policy.commands.get(name) != line:
            raise Invalid(f"commands.{name}: this holds what looks like a secret. Read it from the environment.")
    declared, notices = await _sync_rules(broker, call, request.policy)

    def applied(known: api.Project | None) -> api.Project:
        if known is None:
            raise project_not_found(project_id)
        known = known.replace(declared_rules=declared or None)
        if known.applied and known.policy == policy:
            return known
        name = policy.project.name or known.name
        return known.replace(name=name, policy=policy, applied=now, applied_by=call.caller.person)

    project = await broker.directory.projects.change(project_id, applied)
    await broker.log(project_id).update(call.operation.name, roster.apply_policy, policy)
    return api.AppliedPolicy(**dict(project), notices=notices or None)


async def _sync_rules(broker: Broker, call: Call, policy: Policy) -> tuple[list[str], list[str]]:
    """Have memory prove a policy's rules and put them in force. Return the names that it then has, and its notices."""
    known = await broker.directory.projects.get(call.caller.project)
    if known is None:
        raise project_not_found(call.caller.project)
    if not (policy.rules or known.declared_rules):
        return [], []
    request, caller = api.RulesSync(policy=policy, person=call.caller.name), Caller.service("broker", known.id)
    try:
        synced = await broker.runtime.bus.call(api.RULES_SYNC, request, caller, key=call.key)
    except (Unavailable, DeadlineExceeded) as error:
        if policy.rules:
            raise
        names = known.declared_rules or []
        return names, [f"{error.message} Apply again to retire the rules that were removed: {', '.join(names)}."]
    return list(policy.rules), synced.notices
