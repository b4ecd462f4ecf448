"""The operations that forget a session, a project, or everything before a restore."""

from teamgraph_contracts.models import Empty
from teamgraph_contracts.operations.backup import GRAPH, Erase
from teamgraph_contracts.operations.conversations import TRANSCRIPT_FORGET, SessionForgotten, TranscriptForget
from teamgraph_contracts.operations.search import COMMITTED, Committed
from teamgraph_memory.context import Memory
from teamgraph_memory.forgetting.knowledge import forget_project_knowledge, forget_proposals
from teamgraph_memory.forgetting.sessions import forget_session
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(TRANSCRIPT_FORGET)
async def forget(memory: Memory, call: Call, request: TranscriptForget) -> SessionForgotten:
    turns = await forget_session(memory.store, call, request.session)
    return await forget_proposals(memory.knowledge, call, request.session, SessionForgotten(turns=turns))


@routes.handle(GRAPH.erase)
async def erase(memory: Memory, call: Call, request: Erase) -> Empty:
    if request.project:
        await forget_project_knowledge(memory.knowledge, call, request.project)
    for partition in [request.project] if request.project else await memory.store.partitions():
        await memory.store.drop(partition)
        await memory.runtime.bus.publish(COMMITTED, Committed(partition=partition))
    return Empty()
