"""Presents the entries that were chosen for a prompt: files as places, and the rest as short quotations."""

from collections.abc import Collection, Mapping, Sequence

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.search import Hit, MemoryRecall
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import FILE_KINDS
from teamgraph_memory.search.budget import fit
from teamgraph_memory.search.engine import Found
from teamgraph_memory.search.exchanges import exchanges
from teamgraph_memory.search.hits import labelled
from teamgraph_memory.search.pointers import definitions_in, pointer

_MOST_QUOTED = 2
_QUOTED_CHARS = 640
"""For all the excerpts of one recall."""
_TEXT_SHARE, _TEXT_SHARE_BESIDE_PLACES = 0.5, 0.3
"""How much of the budget notes, turns and knowledge may take."""
_LEAST_TEXT_CHARS = 1200


async def present(
    memory: Memory, caller: Caller, request: MemoryRecall, relevant: Sequence[Found], query_terms: Collection[int]
) -> list[Hit]:
    """Return the hits for relevant entries in order of rank, within the request's limit and budget."""
    found = {each.node.id: each for each in relevant}
    placed = await exchanges(memory, caller, [each.node for each in relevant], request.limit, unasked=True)
    # What the session already has keeps its place, or each repeat of a question would dredge up worse hits.
    new = [exchange for exchange in placed if exchange.node.id not in request.exclude]
    hits = await labelled(memory, caller, new, {node_id: each.rank.score for node_id, each in found.items()})
    chunks = [(hit, found[hit.id]) for hit in hits if hit.kind in FILE_KINDS]
    places = await _places(memory, chunks, query_terms)
    share = _TEXT_SHARE_BESIDE_PLACES if places else _TEXT_SHARE
    room = min(request.budget, max(int(share * request.budget), _LEAST_TEXT_CHARS))
    texts = fit([hit for hit in hits if hit.kind not in FILE_KINDS], room, query_terms)
    shown = {hit.id: hit for hit in (*places, *texts)}
    fitted = fit([shown[hit.id] for hit in hits if hit.id in shown], request.budget, query_terms)
    return await _with_blobs(memory, fitted, found)


async def _with_blobs(memory: Memory, hits: Sequence[Hit], found: Mapping[str, Found]) -> list[Hit]:
    """Say which version of its file each place is from. A place that was indexed anew meanwhile is left out."""
    chunks = {hit.id: found[hit.id].node for hit in hits if hit.kind in FILE_KINDS}
    files = {id: chunk.props.get("parent", "") for id, chunk in chunks.items()}
    stored = await memory.store.get([*chunks, *files.values()]) if chunks else {}
    current = {id for id, chunk in chunks.items() if id in stored and stored[id].version == chunk.version}
    blobs = {id: stored[file].props.get("hash") for id, file in files.items() if file in stored}
    return [hit.replace(blob=blobs.get(hit.id)) for hit in hits if hit.id in current or hit.id not in chunks]


async def _places(memory: Memory, chunks: Sequence[tuple[Hit, Found]], query_terms: Collection[int]) -> list[Hit]:
    definitions = await definitions_in(memory.store, [found for _, found in chunks])

    def narrowed(chunk: Hit, found: Found, quote_chars: int = 0) -> Hit:
        own = definitions.get(chunk.id, ())
        return pointer(chunk, own, query_terms, named=found.rank.symbol, quote_chars=quote_chars)

    # The chunks of one long definition all lead to the same place.
    distinct: dict[tuple[str | None, int | None], tuple[Hit, Hit, Found]] = {}
    for chunk, found in chunks:
        place = narrowed(chunk, found)
        distinct.setdefault((place.path, place.start_line), (place, chunk, found))
    quoted = [place.id for place, _, found in distinct.values() if found.rank.is_certain and place.text][:_MOST_QUOTED]
    with_lines = {place.path for place, _, _ in distinct.values() if place.text}
    return [
        narrowed(chunk, found, _QUOTED_CHARS // len(quoted)) if place.id in quoted else place
        for place, chunk, found in distinct.values()
        if place.text or place.path not in with_lines
    ]
