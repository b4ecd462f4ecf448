"""Searching every repository's decisions, constraints and rules, past ones included."""

import re

from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.operations.search import Kind
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.citing import changed_code
from teamgraph_memory.knowledge.reach import Reach, all_projects, known_product, product_names
from teamgraph_memory.knowledge.records import Entry
from teamgraph_memory.knowledge.resemblance import RELATED_COSINE, find
from teamgraph_memory.knowledge.views import shown_detail
from teamgraph_memory.search.query import Query
from teamgraph_runtime.routes import Call

_RANKED = 400
_SHORTEST_PREFIX = 3


async def query(memory: Memory, call: Call, request: api.KnowledgeQuery) -> api.Results:
    kinds: list[Kind] = ["decision", "constraint", "rule"] if request.type == "all" else [request.type]
    findings = await find(memory, request.query, kinds, _RANKED, history=True)
    knowledge = await memory.library.read()
    entries = {entry.id: entry for entry in reversed(knowledge.all(Entry)) if entry.kind in kinds}
    if request.product:
        projects = await all_projects(memory)
        reach = Reach.of_products([known_product(request.product, product_names(knowledge, projects))], projects)
        entries = {id: entry for id, entry in entries.items() if entry.is_global or reach.is_home_of(entry)}
    ranked = [each.node.id for each in findings.found if each.rank.coverage or each.rank.cosine >= RELATED_COSINE]
    ids = dict.fromkeys([*ranked, *_by_prefix(request.query, entries)])
    found = [entries[id] for id in ids if id in entries][: request.limit]
    changed = await changed_code(memory, call.caller, found)
    found.sort(key=lambda entry: not entry.is_active)
    results = [_result(entry, changed.get(entry.id)) for entry in found]
    return api.Results(results=results, notices=list(findings.notices) or None)


def _by_prefix(text: str, entries: dict[str, Entry]) -> list[str]:
    """The last word may be unfinished."""
    last = "".join(Query.parse(text).words[-1:])
    if len(last) < _SHORTEST_PREFIX:
        return []
    begins_word = re.compile(rf"\b{re.escape(last)}", re.IGNORECASE).search
    return [id for id, entry in entries.items() if any(map(begins_word, [entry.text, *entry.topics]))]


def _result(entry: Entry, changed: str | None) -> api.Result:
    return api.Result(
        type=entry.label,
        id=entry.id,
        title=entry.title,
        detail=shown_detail(entry.detail),
        products=entry.products,
        date=entry.date,
        related=[*entry.technologies, *entry.files],
        author=entry.author,
        status=None if entry.is_active else entry.status,
        superseded_by=entry.superseded_by or None,
        stale=changed,
    )
