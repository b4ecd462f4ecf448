"""Finds the entries that are relevant to a text, paraphrase it or contradict it."""

from collections.abc import Iterable, Mapping, Sequence

from teamgraph_contracts.operations.search import Kind
from teamgraph_memory.knowledge.model.records import Entry, EntryT
from teamgraph_memory.knowledge.model.titles import content_terms, contradicts, word_overlap
from teamgraph_memory.search.engine import SearchEngine, SearchResult
from teamgraph_memory.search.scope import Scope
from teamgraph_memory.store.port import ORGANISATION

Cosines = Mapping[str, float]
"""Each entry's cosine similarity to one text, by id. Empty without an embedder."""

MIN_RELATED_COSINE = 0.3
_MIN_PARAPHRASE_COSINE = 0.5
"""Low, since a wrong suggestion costs the caller a glance and a missed one costs an escalation."""
_MIN_PARAPHRASE_OVERLAP = 0.6
_MAX_SUGGESTIONS = 3
_EMBED_WAIT_S = 2.0


async def search_entries(
    engine: SearchEngine, text: str, kinds: Sequence[Kind], limit: int, *, history: bool = False
) -> SearchResult:
    scope = Scope(partitions=[ORGANISATION], lanes=[], kinds=kinds, superseded=history)
    return await engine.search(text, scope, limit, without=("graph", "pagerank"), embed_wait_s=_EMBED_WAIT_S)


async def rule_cosines(engine: SearchEngine, text: str, limit: int = 200) -> Cosines:
    """Return the cosines of the rules that are nearest to the text."""
    if not engine.embedder:
        return {}
    return {found.node.id: found.rank.cosine for found in (await search_entries(engine, text, ["rule"], limit)).found}


def paraphrases(title: str, entries: Iterable[EntryT], cosines: Cosines) -> list[EntryT]:
    """Return the few entries that may say what the title says, likeliest first, and none that contradicts it."""
    scored = []
    for entry in entries:
        overlap, cosine = word_overlap(title, entry.title), cosines.get(entry.id, 0)
        if overlap >= _MIN_PARAPHRASE_OVERLAP or cosine >= _MIN_PARAPHRASE_COSINE:
            scored.append((overlap + cosine, entry))
    scored.sort(key=lambda pair: -pair[0])
    return [entry for _, entry in scored if not contradicts(title, entry.title)][:_MAX_SUGGESTIONS]


def contradiction_notices(title: str, entries: Iterable[Entry]) -> list[str]:
    found = [entry for entry in entries if contradicts(title, entry.title)][:_MAX_SUGGESTIONS]
    return [f"{title!r} seems to contradict {each.id}, {each.title!r}. Both hold until one is ended." for each in found]


def relevance(entry: Entry, work_terms: frozenset[int], cosines: Cosines) -> float:
    """Score an entry against the terms of a piece of work. An unrelated entry scores 0."""
    title_terms, cosine = content_terms(entry.title), cosines.get(entry.id, 0)
    is_on_topic = any(terms and terms <= work_terms for terms in map(content_terms, entry.topics))
    title_share = len(title_terms & work_terms) / (len(title_terms) or 1)
    return (1 if is_on_topic else 0) + title_share + (cosine if cosine >= MIN_RELATED_COSINE else 0)
