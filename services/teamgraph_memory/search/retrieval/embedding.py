"""Embeds a query for each family of entries."""

import asyncio
from dataclasses import dataclass
from typing import NamedTuple

from teamgraph_core.errors import TeamgraphError
from teamgraph_embeddings.port import Calibration, Embedder
from teamgraph_memory.index.arrays import Floats
from teamgraph_memory.index.documents import query_as_read_by
from teamgraph_memory.search.parsing.query import Query


class QueryVector(NamedTuple):
    values: Floats
    calibration: Calibration
    """Of the model that made it."""


@dataclass(frozen=True)
class QueryVectors:
    """Each is None where search must do with words."""

    notes: QueryVector | None = None
    turns: QueryVector | None = None
    files: QueryVector | None = None
    notices: tuple[str, ...] = ()
    """Why one is missing."""


async def embed(embedder: Embedder | None, query: Query, for_turns: Query, wait_s: float) -> QueryVectors:
    """Embed within the time. `for_turns` is without speakers' names, which would draw it to every greeting."""
    if not embedder:
        return QueryVectors(notices=("The embedder is off, so this search matched words and not meaning.",))
    for_files = embedder.for_files
    wanted = [
        (embedder, query.text),
        (embedder, for_turns.text),
        (for_files, query_as_read_by(for_files.model, query.text)),
    ]
    distinct = list(dict.fromkeys(wanted))
    made = dict(zip(distinct, await asyncio.gather(*(_embed(*each, wait_s) for each in distinct)), strict=True))
    notes, turns, files = (vector if isinstance(vector := made[each], QueryVector) else None for each in wanted)
    problems = [problem for problem in made.values() if isinstance(problem, str)]
    notices = tuple(f"This search matched words and not meaning. {problem}" for problem in problems[:1])
    return QueryVectors(notes, turns, files, notices)


async def _embed(embedder: Embedder, text: str, wait_s: float) -> QueryVector | str:
    """Return the vector, or why there is none."""
    try:
        return QueryVector(*await asyncio.gather(embedder.embed_query(text, wait_s), embedder.calibration(wait_s)))
    except TeamgraphError as error:
        return error.message
