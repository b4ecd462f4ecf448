"""Finds the vectors that the index still has and the store has lost, and queues them again."""

import numpy as np

from teamgraph_memory.index.documents import EmbeddingModels, embedded_text, is_searchable
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import ORGANISATION, Commit, Vector
from teamgraph_memory.upkeep.chore import PAGE_SIZE, ChoreRun

_PLACEHOLDER = bytes(4)


def stale_vector(node_id: str, model: str) -> Vector:
    """Return a placeholder whose digest matches no text, so that every replica queues the node for embedding."""
    return Vector(node_id, model, "", _PLACEHOLDER)


async def requeue_lost(run: ChoreRun) -> None:
    if not run.engine.embedder:
        return
    models, partitions = EmbeddingModels.of(run.engine.embedder), (run.project, ORGANISATION)
    partition, after = run.position(partitions)
    index, first = await run.indexes.current(partition), int(after or 0)
    rows = first + np.flatnonzero(index.with_vector()[first:])[:PAGE_SIZE]
    ids = [index.rows.ids[row] for row in rows]
    run.advance(partitions, str(rows[-1] + 1) if len(rows) == PAGE_SIZE else None)

    nodes = await run.store.get(ids)
    stored = {id: (vector.model, vector.digest) for id, vector in (await run.store.vectors(ids)).items()}
    searchable = filter(is_searchable, nodes.values())
    expected = {node.id: (models.for_kind(node.props["kind"]), digest(embedded_text(node))) for node in searchable}
    # The index would refuse every vector of a text that it does not hold, so that text would stay queued for ever.
    lost = [
        stale_vector(id, model)
        for id, (model, text_digest) in expected.items()
        if stored.get(id) != expected[id] and index.is_current(id, text_digest)
    ]
    if await run.try_commit(Commit(partition, vectors=lost)):
        run.changed["lost_vectors"] += len(lost)
    run.checked["vectors"] += len(ids)
