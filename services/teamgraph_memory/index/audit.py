"""Compares an index with the store that it was derived from."""

import numpy as np

from teamgraph_contracts.operations.search import IndexState
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.store.port import GraphStore


async def audit(store: GraphStore, indexes: Indexes, partition: str, *, rebuild: bool) -> IndexState:
    """Return the state of a partition's index, after rebuilding it if it differs from the store."""
    before = await _indexed_versions(indexes, partition)
    stored: dict[str, int] = {}
    while page := await store.nodes(partition, after=next(reversed(stored), "")):
        stored |= {node.id: node.version for node in page}
    suspects = [node_id for node_id in {*before, *stored} if before.get(node_id) != stored.get(node_id)]
    # A node that was written while the store was being read differs only until the index catches up.
    after = await _indexed_versions(indexes, partition)
    differences = [node_id for node_id in suspects if before.get(node_id) == after.get(node_id)]
    rebuild = rebuild or bool(differences)
    index = await indexes.current(partition, rebuild=rebuild)
    return IndexState(
        partition=partition,
        entries=np.count_nonzero(index.rows["kind"]),
        vectors_pending=np.count_nonzero(index.without_vector()) if any(indexes.models) else 0,
        differences=len(differences),
        rebuilt=rebuild,
    )


async def _indexed_versions(indexes: Indexes, partition: str) -> dict[str, int]:
    rows = (await indexes.current(partition)).rows
    return {node_id: version for node_id, version in zip(rows.ids, rows["version"].tolist(), strict=True) if version}
