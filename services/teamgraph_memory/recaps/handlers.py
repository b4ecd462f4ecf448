"""The operation that lists where sessions stopped."""

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.recaps import RECAP_LIST, Recaps
from teamgraph_memory.context import Memory
from teamgraph_memory.recaps.reading import OwnRecaps
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(RECAP_LIST)
async def list_recaps(memory: Memory, call: Call, request: NoArguments) -> Recaps:
    own = await OwnRecaps.read(memory.runtime, memory.store, call.caller)
    return Recaps(recaps=await own.of_each_branch(), tracked=own.tracked)
