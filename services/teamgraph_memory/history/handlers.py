"""Memory's side of taking commits in."""

from typing import cast

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import commits
from teamgraph_contracts.operations.backup import PROJECT_FORGOTTEN, ProjectForgotten
from teamgraph_contracts.operations.commits import CommitsStored, HistoryStatus, WantedCommits
from teamgraph_contracts.operations.indexing import Removed
from teamgraph_contracts.operations.status import Report
from teamgraph_contracts.policy.document import ProjectSection
from teamgraph_core.indexing.commits import LoggedCommit
from teamgraph_memory.code.manifests import read_plan
from teamgraph_memory.context import Memory
from teamgraph_memory.history import intake
from teamgraph_memory.history.records import exclusions_digest
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(commits.COMMITS_STATUS)
async def status(memory: Memory, call: Call, request: NoArguments) -> HistoryStatus:
    policy, tracked = await _policy_and_tip(memory, call)
    log = await memory.history.of(call.caller.project)
    last = log.intake
    due = (tracked, policy.history, exclusions_digest(policy.exclude))
    return HistoryStatus(
        tracked=tracked,
        limit=policy.history,
        exclude=policy.exclude,
        commits=len(log.records),
        noise=sum(bool(record.noise) for record in log.records.values()),
        pending=log.pending,
        current=last.complete and (last.tip, last.limit, last.exclusions) == due,
        shallow=last.shallow,
    )


@routes.handle(commits.COMMITS_COMPARE)
async def compare(memory: Memory, call: Call, request: commits.CommitManifest) -> WantedCommits:
    policy, tracked = await _policy_and_tip(memory, call)
    if request.tip != tracked:
        return WantedCommits(outdated=True)
    return await intake.compare(await memory.history.of(call.caller.project), memory.throttle, request, policy)


@routes.handle(commits.COMMITS_UPLOAD)
async def upload(memory: Memory, call: Call, request: commits.CommitBatch) -> CommitsStored:
    policy, tracked = await _policy_and_tip(memory, call)
    if request.tip != tracked or not policy.history:
        return CommitsStored(outdated=True)
    logged = cast(list[LoggedCommit], request.to_wire()["commits"])
    await intake.add(await memory.history.of(call.caller.project), memory.throttle, logged, policy.exclude)
    return CommitsStored()


@routes.handle(commits.COMMITS_CLEAN_UP)
async def clean_up(memory: Memory, call: Call, request: NoArguments) -> Removed:
    policy = (await memory.runtime.directory.policy(call.caller.project)).project
    return Removed(removed=await intake.clean_up(await memory.history.of(call.caller.project), memory.throttle, policy))


@routes.on(PROJECT_FORGOTTEN)
async def forget(memory: Memory, project: ProjectForgotten) -> None:
    memory.history.projects.pop(project.id, None)


@routes.report
async def report(memory: Memory) -> Report:
    return Report(figures={"commits_pending": sum(log.pending for log in memory.history.projects.values())})


async def _policy_and_tip(memory: Memory, call: Call) -> tuple[ProjectSection, str]:
    policy = (await memory.runtime.directory.policy(call.caller.project)).project
    return policy, (await read_plan(memory.store, call.caller, policy)).tracked.commit
