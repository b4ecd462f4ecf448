"""Searches every repository's decisions, constraints and rules, past ones included."""

import re
from collections.abc import Sequence

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.search import Kind
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.knowledge.model.citations import stale_citations
from teamgraph_memory.knowledge.model.records import Entry
from teamgraph_memory.knowledge.model.repository import Knowledge
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, product_names, resolve_product
from teamgraph_memory.knowledge.model.similarity import MIN_RELATED_COSINE, search_entries
from teamgraph_memory.knowledge.model.views import truncate_detail
from teamgraph_memory.search.engine import SearchEngine
from teamgraph_memory.search.parsing.query import Query

_MAX_CANDIDATES = 400
_MIN_PREFIX_CHARS = 3


async def query(
    knowledge: Knowledge,
    projects: Sequence[Project],
    engine: SearchEngine,
    graph: CodeGraph,
    caller: Caller,
    request: api.KnowledgeQuery,
) -> api.Results:
    kinds: list[Kind] = ["decision", "constraint", "rule"] if request.type == "all" else [request.type]
    entries = {entry.id: entry for entry in reversed(knowledge.all(Entry)) if entry.kind in kinds}
    if request.product:
        product = resolve_product(request.product, product_names(knowledge, projects))
        scope = KnowledgeScope.of_products([product], projects)
        entries = {id: entry for id, entry in entries.items() if entry.is_global or scope.owns(entry)}
    result = await search_entries(engine, request.query, kinds, _MAX_CANDIDATES, history=True)
    ranked = [each.node.id for each in result.found if each.rank.coverage or each.rank.cosine >= MIN_RELATED_COSINE]
    ids = dict.fromkeys([*ranked, *_prefix_matches(request.query, entries)])
    found = [entries[id] for id in ids if id in entries][: request.limit]
    stale = await stale_citations(graph, caller, found)
    found.sort(key=lambda entry: not entry.is_active)
    results = [_result(entry, stale.get(entry.id)) for entry in found]
    return api.Results(results=results, notices=list(result.notices) or None)


def _prefix_matches(text: str, entries: dict[str, Entry]) -> list[str]:
    """Return the ids of the entries with a word that starts with the query's last word, which may be unfinished."""
    last = next(reversed(Query.parse(text).words), "")
    if len(last) < _MIN_PREFIX_CHARS:
        return []
    prefix = re.compile(rf"\b{re.escape(last)}", re.IGNORECASE)
    return [id for id, entry in entries.items() if any(map(prefix.search, [entry.text, *entry.topics]))]


def _result(entry: Entry, stale: str | None) -> api.Result:
    return api.Result(
        type=entry.label,
        id=entry.id,
        title=entry.title,
        detail=truncate_detail(entry.detail),
        products=entry.products,
        date=entry.date,
        related=[*entry.technologies, *entry.files],
        author=entry.author,
        status=None if entry.is_active else entry.status,
        superseded_by=entry.superseded_by or None,
        stale=stale,
    )
