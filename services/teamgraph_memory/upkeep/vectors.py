"""Finds the vectors that the index still has and the store has lost. Ingestion makes what the index lacks."""

import numpy as np

from teamgraph_memory.index.documents import Models, digest, embedded_text, is_searchable
from teamgraph_memory.store.port import ORGANISATION, Commit, Vector
from teamgraph_memory.upkeep.visit import PAGE_NODES, Visit

_PLACEHOLDER = bytes(4)


def outdated(node_id: str, model: str) -> Vector:
    """Return a vector of no text. Every replica takes it for an outdated one, so the node joins the backlog."""
    return Vector(node_id, model, "", _PLACEHOLDER)


async def requeue_lost(visit: Visit) -> None:
    if not visit.memory.embedder:
        return
    models, partitions = Models.of(visit.memory.embedder), (visit.project, ORGANISATION)
    partition, after = visit.position(partitions)
    index, first = await visit.memory.indexes.current(partition), int(after or 0)
    rows = first + np.flatnonzero(index.with_vector()[first:])[:PAGE_NODES]
    ids = [index.rows.ids[row] for row in rows]
    visit.go_on(partitions, str(rows[-1] + 1) if len(rows) == PAGE_NODES else None)

    nodes = await visit.store.get(ids)
    stored = {id: (vector.model, vector.digest) for id, vector in (await visit.store.vectors(ids)).items()}
    searchable = filter(is_searchable, nodes.values())
    due = {node.id: (models.for_kind(node.props["kind"]), digest(embedded_text(node))) for node in searchable}
    lost = [outdated(id, model) for id, (model, _) in due.items() if stored.get(id) != due[id]]
    if await visit.commit(Commit(partition, vectors=lost)):
        visit.changed["lost_vectors"] += len(lost)
    visit.checked["vectors"] += len(ids)
