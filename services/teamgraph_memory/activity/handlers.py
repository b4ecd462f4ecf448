"""The operations that record activity, and that recall what is linked to a file."""

import time

from teamgraph_contracts.operations.activity import ACTIVITY_RECORD, FILE_MEMORY, ActivityRecord, FileMemory, Recorded
from teamgraph_contracts.operations.search import Hits
from teamgraph_memory.activity.recording import prepare_record
from teamgraph_memory.code.view import Entity
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import FILE_KINDS, is_searchable
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.persistence.visibility import get_visible
from teamgraph_memory.persistence.writes import transact
from teamgraph_memory.recaps.recording import prepare_end
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.results.budget import fit
from teamgraph_memory.store.port import Node
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_LINK_TYPES = ("CITES", "TOUCHES", "DISCUSSES", "MENTIONS")
_MAX_LINKS = 1000
_MAX_HITS = 5


@routes.handle(ACTIVITY_RECORD)
async def record(memory: Memory, call: Call, request: ActivityRecord) -> Recorded:
    store, reply = memory.store, Recorded()
    if request.read or request.edited or request.commands or not request.ended:
        code = await memory.code.view(call.caller)
        reply = await transact(store, lambda: prepare_record(store, code, call, request))
    if request.ended:
        await transact(store, lambda: prepare_end(store, call.caller, request.session))
    return reply


@routes.handle(FILE_MEMORY)
async def file_memory(memory: Memory, call: Call, request: FileMemory) -> Hits:
    caller, code = call.caller, await memory.code.view(call.caller)
    file = code.file(request.path)
    ids = [code.stable_id(Entity(file, symbol)) for symbol in ("", *file.definitions)] if file else []
    edges = await memory.store.edges(ids, "in", _LINK_TYPES, limit=_MAX_LINKS)
    nodes = await get_visible(memory.store, caller, [edge.source for edge in edges])
    linked = [node for node in nodes.values() if _is_recallable(node, request.session)]
    linked.sort(key=lambda node: (node.props["kind"] == "conversation", -epoch_seconds(node.props.get("time"), 0)))
    exchanges = await memory.presenter.exchanges(caller, linked, _MAX_HITS, unasked=True)
    new = [exchange for exchange in exchanges if exchange.node.id not in request.exclude]
    hits = await memory.presenter.hits(caller, new, dict.fromkeys(nodes, 1))
    return Hits(hits=fit(hits, request.budget, Query.parse(request.path).terms))


def _is_recallable(node: Node, own_session: str | None) -> bool:
    is_own = own_session is not None and node.props.get("session") == own_session
    is_valid = epoch_seconds(node.props.get("valid_until"), float("inf")) > time.time()
    return is_searchable(node) and node.props["kind"] not in FILE_KINDS and is_valid and not is_own
