"""Embeds a query for each family of entries."""

import asyncio
from dataclasses import dataclass
from typing import NamedTuple

from teamgraph_core.errors import TeamgraphError
from teamgraph_embeddings.port import Calibration, Embedder
from teamgraph_memory.index.arrays import Floats
from teamgraph_memory.index.documents import query_input
from teamgraph_memory.search.parsing.query import Query


class QueryEmbedding(NamedTuple):
    values: Floats
    calibration: Calibration


@dataclass(frozen=True)
class QueryEmbeddings:
    """An embedding is None where search must do with keywords."""

    notes: QueryEmbedding | None = None
    turns: QueryEmbedding | None = None
    files: QueryEmbedding | None = None
    notices: tuple[str, ...] = ()
    """Why one is missing."""


async def embed_query(embedder: Embedder | None, query: Query, for_turns: Query, wait_s: float) -> QueryEmbeddings:
    """Embed the query. `for_turns` is without speakers' names, which would draw it to every greeting."""
    if not embedder:
        return QueryEmbeddings(notices=("The embedder is off, so this search matched words and not meaning.",))
    for_files = embedder.for_files
    inputs = [(embedder, query.text), (embedder, for_turns.text), (for_files, query_input(for_files.model, query.text))]
    unique = list(dict.fromkeys(inputs))
    results = dict(zip(unique, await asyncio.gather(*(_embed(*each, wait_s) for each in unique)), strict=True))
    notes, turns, files = (None if isinstance(result, str) else result for result in map(results.get, inputs))
    problems = [problem for problem in results.values() if isinstance(problem, str)]
    notices = tuple(f"This search matched words and not meaning. {problem}" for problem in problems[:1])
    return QueryEmbeddings(notes, turns, files, notices)


async def _embed(embedder: Embedder, text: str, wait_s: float) -> QueryEmbedding | str:
    """Return the embedding, or why there is none."""
    try:
        return QueryEmbedding(*await asyncio.gather(embedder.embed_query(text, wait_s), embedder.calibration(wait_s)))
    except TeamgraphError as error:
        return error.message
