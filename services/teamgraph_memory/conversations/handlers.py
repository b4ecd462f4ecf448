"""Storing a session's turns, and forgetting them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.conversations import (
    TRANSCRIPT_FORGET,
    TRANSCRIPT_INGEST,
    VECTOR_WAIT_S,
    Ingested,
    SessionForgotten,
    TranscriptForget,
    TranscriptIngest,
    Turn,
)
from teamgraph_core.errors import Busy, Invalid, NotFound, Unavailable
from teamgraph_memory.context import Memory
from teamgraph_memory.conversations.capture import CODE_LINKS, Capture
from teamgraph_memory.conversations.forgetting import forget_session, may_forget
from teamgraph_memory.conversations.text import without_recalled
from teamgraph_memory.index.vectors import await_vectors
from teamgraph_memory.knowledge.safety_net import forget_proposals
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.store.port import PreconditionFailed
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(TRANSCRIPT_INGEST)
async def ingest(memory: Memory, call: Call, request: TranscriptIngest) -> Ingested:
    session = Session(call.caller.project, call.caller.lane_to_write(request.lane), request.session)
    turns = _spoken(request.turns)
    while True:
        with suppress(PreconditionFailed):
            stored = await _store(memory, call.caller, session, turns)
            break
    if not request.wait:
        return Ingested(stored=stored)
    try:
        pending = await await_vectors(memory, session.project, session.name, VECTOR_WAIT_S)
    except (Unavailable, Busy) as error:
        return Ingested(stored=stored, notices=[f"The turns are stored, but have no vectors yet. {error.message}"])
    return Ingested(stored=stored, vectors_pending=pending or None)


@routes.handle(TRANSCRIPT_FORGET)
async def forget(memory: Memory, call: Call, request: TranscriptForget) -> SessionForgotten:
    project, named = call.caller.project, {"session": request.session}
    found = [
        node for label in ("Session", "ForgottenSession") for node in await memory.store.find(project, label, named)
    ]
    lanes = {node.props["lane"] for node in found if may_forget(call.caller, node)}
    if not lanes:
        raise NotFound(f"No session {request.session!r} lies in a lane that you may write. A hit names its session.")
    turns = [await forget_session(memory.store, Session(project, lane, request.session)) for lane in lanes]
    await forget_proposals(memory, call, request.session)
    return SessionForgotten(turns=sum(turns))


def _spoken(turns: Sequence[Turn]) -> list[Turn]:
    """Each turn once, without what our hooks injected. Raises Invalid."""
    by_id: dict[str, Turn] = {}
    for turn in turns:
        if by_id.setdefault(turn.id, turn).text != turn.text:
            raise Invalid(f"Two different turns have the id {turn.id!r}. Give each turn of a session its own.")
    return [turn.replace(text=text) for turn in by_id.values() if (text := without_recalled(turn.text))]


async def _store(memory: Memory, caller: Caller, session: Session, turns: Sequence[Turn]) -> int:
    stored = await memory.store.get([session.id, session.tombstone_id, *(session.turn_id(turn.id) for turn in turns)])
    if forgotten := stored.get(session.tombstone_id):
        gone = set(forgotten.props["turns"])
        turns = [turn for turn in turns if session.turn_id(turn.id) not in gone]
    now = datetime.now(UTC).isoformat(timespec="seconds")
    capture = Capture(session, caller, await memory.code.view(caller), stored, now)
    changed = [session.turn_id(turn.id) for turn in capture.changed(turns)]
    if changed:
        edited = [turn_id for turn_id in changed if turn_id in stored]
        outdated_links = await memory.store.edges(edited, "out", CODE_LINKS) if edited else []
        await memory.store.commit(capture.commit(turns, outdated_links))
    return len(changed)
