"""The operations that record activity, and that recall what is linked to a file."""

from teamgraph_contracts.operations.activity import ACTIVITY_RECORD, FILE_MEMORY, ActivityRecord, FileMemory, Recorded
from teamgraph_contracts.operations.search import Hits
from teamgraph_memory.activity.file_memory import recall_for_file
from teamgraph_memory.activity.recording import prepare_record
from teamgraph_memory.context import Memory
from teamgraph_memory.persistence.writes import transact
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(ACTIVITY_RECORD)
async def record(memory: Memory, call: Call, request: ActivityRecord) -> Recorded:
    code = await memory.code.view(call.caller)
    return await transact(memory.store, lambda: prepare_record(memory.store, code, call, request))


@routes.handle(FILE_MEMORY)
async def file_memory(memory: Memory, call: Call, request: FileMemory) -> Hits:
    code = await memory.code.view(call.caller)
    return await recall_for_file(memory.store, memory.presenter, code, call.caller, request)
