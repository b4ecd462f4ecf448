"""The operation behind `code_explore`."""

from teamgraph_contracts.operations.code import CODE_EXPLORE, CodeExplore, Explored
from teamgraph_memory.code.links import PENDING
from teamgraph_memory.context import Memory
from teamgraph_memory.explore.answers import explore
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(CODE_EXPLORE)
async def explore_code(memory: Memory, call: Call, request: CodeExplore) -> Explored:
    project = call.caller.project
    linking = await memory.store.count(project, PENDING)
    view = (await memory.code.view(call.caller)).within(call.caller.read_paths)
    explored = await explore(memory.store, view, await memory.history.of(project), call.caller, request)
    if linking:
        notices = [*(explored.notices or ()), "Files are being indexed, so links may be missing."]
        return explored.replace(notices=notices)
    return explored
