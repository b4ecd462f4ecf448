"""The operations that store a session's turns, and tell which sessions are stored."""

from teamgraph_contracts.operations.conversations import (
    TRANSCRIPT_INGEST,
    TRANSCRIPT_STATUS,
    VECTOR_WAIT_S,
    Ingested,
    SessionStatuses,
    TranscriptIngest,
    TranscriptStatus,
)
from teamgraph_core.errors import Busy, Unavailable
from teamgraph_memory.context import Memory
from teamgraph_memory.conversations.capture import clean_turns, prepare_capture
from teamgraph_memory.conversations.statuses import statuses
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.persistence.writes import transact
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(TRANSCRIPT_INGEST)
async def ingest(memory: Memory, call: Call, request: TranscriptIngest) -> Ingested:
    session = Session(call.caller.project, call.caller.lane_to_write(request.lane), request.session)
    store, turns = memory.store, clean_turns(request.turns)
    reply = await transact(store, lambda: prepare_capture(store, memory.code, call.caller, session, turns))
    if not request.wait:
        return reply
    try:
        pending = await memory.vectors.wait(session.project, VECTOR_WAIT_S, session.name)
    except (Unavailable, Busy) as error:
        return reply.replace(notices=[f"The turns are stored, but have no vectors yet. {error.message}"])
    return reply.replace(vectors_pending=pending or None)


@routes.handle(TRANSCRIPT_STATUS)
async def status(memory: Memory, call: Call, request: TranscriptStatus) -> SessionStatuses:
    return SessionStatuses(sessions=await statuses(memory.store, call.caller, request.sessions))
