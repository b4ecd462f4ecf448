"""Registering projects and applying their policies."""

from datetime import UTC, datetime

from teamgraph_broker.context import Broker
from teamgraph_broker.presence import roster
from teamgraph_contracts.operations.projects import (
    POLICY_APPLY,
    PROJECT_REGISTER,
    PolicyApply,
    Project,
    ProjectRegister,
)
from teamgraph_core.errors import Invalid
from teamgraph_runtime.directory import unregistered
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(PROJECT_REGISTER)
async def register(broker: Broker, call: Call, request: ProjectRegister) -> Project:
    path = request.path if call.caller.owner else None

    def merged(known: Project | None) -> Project:
        project = known or Project(id=request.id, name=request.name)
        if request.move and call.caller.owner:
            return project.replace(git_url=request.git_url, path=path)
        return project.replace(git_url=project.git_url or request.git_url, path=project.path or path)

    return await broker.directory.projects.change(request.id, merged)


@routes.handle(POLICY_APPLY)
async def apply(broker: Broker, call: Call, request: PolicyApply) -> Project:
    policy, project_id, now = request.policy, call.caller.project, datetime.now(UTC)
    if policy.project.id not in (None, project_id):
        raise Invalid(f"This policy is that of the project {policy.project.id}, not of {project_id}.")

    def applied(known: Project | None) -> Project:
        if known is None:
            raise unregistered(project_id)
        if known.applied and known.policy == policy:
            return known
        name = policy.project.name or known.name
        return known.replace(name=name, policy=policy, applied=now, applied_by=call.caller.person)

    project = await broker.directory.projects.change(project_id, applied)
    await broker.log(project_id).update(
        POLICY_APPLY.name, lambda transaction: roster.follow_policy(transaction, policy)
    )
    return project
