"""Recalls the notes, decisions and conversations that are linked to a file."""

import time

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.activity import FileMemory
from teamgraph_contracts.operations.search import Hits
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.index.documents import FILE_KINDS, is_searchable
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.persistence.visibility import is_visible
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.presenter import Presenter
from teamgraph_memory.search.results.budget import fit
from teamgraph_memory.store.port import GraphStore, Node

_LINK_TYPES = ("CITES", "TOUCHES", "DISCUSSES", "MENTIONS")
_MAX_LINKS = 1000
_MAX_HITS = 5


async def recall_for_file(
    store: GraphStore, presenter: Presenter, code: CodeView, caller: Caller, request: FileMemory
) -> Hits:
    file = code.file(request.path)
    ids = [code.stable_id(Entity(file, symbol)) for symbol in ("", *file.definitions)] if file else []
    edges = await store.edges(ids, "in", _LINK_TYPES, limit=_MAX_LINKS)
    nodes = await store.get([edge.source for edge in edges])
    linked = [node for node in nodes.values() if is_visible(node, caller) and _is_recallable(node, request.session)]
    linked.sort(key=lambda node: (node.props["kind"] == "conversation", -epoch_seconds(node.props.get("time"), 0)))
    exchanges = await presenter.exchanges(caller, linked, _MAX_HITS, unasked=True)
    new = [exchange for exchange in exchanges if exchange.node.id not in request.exclude]
    hits = await presenter.hits(caller, new, dict.fromkeys(nodes, 1))
    return Hits(hits=fit(hits, request.budget, Query.parse(request.path).terms))


def _is_recallable(node: Node, own_session: str | None) -> bool:
    is_own = own_session is not None and node.props.get("session") == own_session
    is_valid = epoch_seconds(node.props.get("valid_until"), float("inf")) > time.time()
    return is_searchable(node) and node.props["kind"] not in FILE_KINDS and is_valid and not is_own
