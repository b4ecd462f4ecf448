"""Recording activity, and recalling what is tied to a file."""

import time
from contextlib import suppress

from teamgraph_contracts.operations.activity import ACTIVITY_RECORD, FILE_MEMORY, ActivityRecord, FileMemory, Recorded
from teamgraph_contracts.operations.search import Hits
from teamgraph_memory.activity import recording
from teamgraph_memory.code.view import Source
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import FILE_KINDS, is_searchable
from teamgraph_memory.index.rows import seconds
from teamgraph_memory.persistence.visibility import is_visible
from teamgraph_memory.search.budget import fit
from teamgraph_memory.search.query import Query
from teamgraph_memory.store.port import Node, PreconditionFailed
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_TIES = ("CITES", "TOUCHES", "DISCUSSES", "MENTIONS")
_MOST_TIES = 1000
_HITS_SHOWN = 5


@routes.handle(ACTIVITY_RECORD)
async def record(memory: Memory, call: Call, request: ActivityRecord) -> Recorded:
    while True:
        with suppress(PreconditionFailed):
            code = await memory.code.view(call.caller)
            await recording.record(memory.store, code, call.caller, call.key, request)
            unknown = [path for path in dict.fromkeys([*request.read, *request.edited]) if not code.file_id(path)]
            return Recorded(not_indexed=unknown or None)


@routes.handle(FILE_MEMORY)
async def recall_for_file(memory: Memory, call: Call, request: FileMemory) -> Hits:
    code = await memory.code.view(call.caller)
    file = code.file(request.path)
    ids = [code.lasting_id(Source(file, symbol)) for symbol in ("", *file.definitions)] if file else []
    edges = await memory.store.edges(ids, "in", _TIES, limit=_MOST_TIES)
    nodes = await memory.store.get([edge.source for edge in edges])
    tied = [node for node in nodes.values() if is_visible(node, call.caller) and _still_tells(node, request.session)]
    tied.sort(key=lambda node: (node.props["kind"] == "conversation", -seconds(node.props.get("time"), 0)))
    placed = await memory.presenter.exchanges(call.caller, tied, _HITS_SHOWN, unasked=True)
    new = [exchange for exchange in placed if exchange.node.id not in request.exclude]
    hits = await memory.presenter.hits(call.caller, new, dict.fromkeys(nodes, 1))
    return Hits(hits=fit(hits, request.budget, Query.parse(request.path).terms))


def _still_tells(node: Node, own_session: str | None) -> bool:
    props = node.props
    is_own = own_session is not None and props.get("session") == own_session
    holds = seconds(props.get("valid_until"), float("inf")) > time.time()
    return is_searchable(node) and props["kind"] not in FILE_KINDS and holds and not is_own
