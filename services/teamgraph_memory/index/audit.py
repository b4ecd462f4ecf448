"""Compares an index with the store that it was derived from."""

import numpy as np

from teamgraph_contracts.operations.search import IndexState
from teamgraph_memory.context import Memory


async def audit(memory: Memory, partition: str, *, rebuild: bool) -> IndexState:
    differences = await _differences(memory, partition)
    rebuild = rebuild or differences > 0
    index = await memory.indexes.current(partition, rebuild=rebuild)
    return IndexState(
        partition=partition,
        entries=np.count_nonzero(index.rows["kind"]),
        vectors_pending=int(index.without_vector().sum()) if memory.embedder else 0,
        differences=differences,
        rebuilt=rebuild,
    )


async def _differences(memory: Memory, partition: str) -> int:
    before = await _indexed_versions(memory, partition)
    stored: dict[str, int] = {}
    while page := await memory.store.nodes(partition, after=next(reversed(stored), "")):
        stored |= {node.id: node.version for node in page}
    suspects = [node_id for node_id in {*before, *stored} if before.get(node_id) != stored.get(node_id)]
    # A node that was written while the store was being read differs only until the index catches up.
    after = await _indexed_versions(memory, partition)
    return sum(before.get(node_id) == after.get(node_id) for node_id in suspects)


async def _indexed_versions(memory: Memory, partition: str) -> dict[str, int]:
    rows = (await memory.indexes.current(partition)).rows
    return {node_id: version for node_id, version in zip(rows.ids, rows["version"].tolist(), strict=True) if version}
