"""Rebuilds a search index from a recording, in this process and with the embedder that the environment selects."""

from dataclasses import replace

from teamgraph_memory.index.contents import IndexContents
from teamgraph_memory.index.documents import (
    FILE_MODEL_KINDS,
    EmbeddingModels,
    document_input,
    embedded_text,
    is_searchable,
)
from teamgraph_memory.index.rows import kind_code
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Vector


async def replayed(steps, embedder, *, embed_commits):
    """Yield the index after each step, with that step's questions. Ranking files takes no vector of a commit."""
    index = IndexContents(EmbeddingModels.of(embedder), {})
    vectors = {}
    for step in steps:
        for update in step.updates:
            # An update would otherwise take the vector from a chunk that has only moved.
            index.apply(replace(update, vectors=vectors))
        missing = index.without_vector() & (embed_commits | (index.rows["kind"] != kind_code("commit")))
        nodes = {node.id: node for update in step.updates for node in update.nodes if is_searchable(node)}
        waiting = [node for node in nodes.values() if index.holds(node.id) and missing[index.rows.find(node.id)]]
        if waiting:
            is_file = waiting[0].props["kind"] in FILE_MODEL_KINDS
            made = await _vectors(embedder.for_files if is_file else embedder, waiting)
            index.put_vectors(made)
            vectors |= {vector.node: vector for vector in made}
        yield index, step.questions


async def _vectors(embedder, nodes):
    rows = await embedder.embed_documents([document_input(embedder.model, node) for node in nodes])
    return [
        Vector(node.id, embedder.model, digest(embedded_text(node)), row.astype("<f4").tobytes())
        for node, row in zip(nodes, rows, strict=True)
    ]
