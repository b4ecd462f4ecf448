"""What several handlers fetch first."""

from teamgraph_contracts.operations.projects import Project
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.model.repository import Knowledge
from teamgraph_memory.knowledge.model.scope import Origin
from teamgraph_runtime.routes import Call


async def project_of(memory: Memory, call: Call) -> Project:
    return await memory.runtime.directory.project(call.caller.project)


async def all_projects(memory: Memory) -> list[Project]:
    return list((await memory.runtime.directory.projects.items()).values())


async def origin_of(memory: Memory, project_id: str) -> Origin:
    return Origin(await memory.runtime.directory.project(project_id), await all_projects(memory))


async def knowledge_here(memory: Memory, call: Call) -> Knowledge:
    return (await memory.knowledge.read()).seen_from(call.caller.project)
