"""Memory's side of embedding: which texts lack a vector, and storing the vectors that come back."""

import base64
import binascii
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from teamgraph_contracts.operations.vectors import MAX_BATCH_CHARS, PendingText, PendingTexts, TextVector
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.context import Memory
from teamgraph_memory.index.contents import Contents
from teamgraph_memory.index.documents import Models, as_read_by, digest, embedded_text, is_searchable
from teamgraph_memory.index.rows import kind_code
from teamgraph_memory.index.terms import key
from teamgraph_memory.store.port import Commit, Vector

_URGENCY = (("note", "decision", "constraint", "rule"), ("conversation",), ("doc",), ("code",))
_LOOK_AGAIN_S = 5.0


def require_model(memory: Memory, model: str) -> None:
    if not memory.embedder or model not in Models.of(memory.embedder):
        own = memory.embedder.model if memory.embedder else "none"
        raise Conflict(f"Memory embeds with {own}, and ingestion with {model}. Give both one TEAMGRAPH_EMBEDDER.")


def backlog(indexes: Mapping[str, Contents], model: str) -> int:
    return sum(int(index.awaiting(model).sum()) for index in indexes.values())


async def pending_texts(memory: Memory, model: str, limit: int, skip: set[str]) -> PendingTexts:
    # The worker may have handed its last vectors to another replica a moment ago.
    for partition, index in memory.indexes.as_last_read().items():
        if index.awaiting(model).any():
            await memory.indexes.current(partition)
    indexes = memory.indexes.as_last_read()
    waiting, ids = backlog(indexes, model), _most_urgent(indexes, model, limit, skip)
    texts: list[PendingText] = []
    room = MAX_BATCH_CHARS
    for page in memory.throttle.pages(ids):
        async with memory.throttle.step():
            nodes = await memory.store.get(page)
            for node in filter(is_searchable, (nodes[node_id] for node_id in page if node_id in nodes)):
                text, made_of = as_read_by(model, node), digest(embedded_text(node))
                if (room := room - len(text)) < 0:
                    return PendingTexts(texts=texts, backlog=waiting)
                texts.append(PendingText(partition=node.partition, node=node.id, digest=made_of, text=text))
    return PendingTexts(texts=texts, backlog=waiting)


async def store_vectors(memory: Memory, model: str, vectors: Sequence[TextVector]) -> None:
    by_partition = defaultdict(list)
    for vector in vectors:
        by_partition[vector.partition].append(vector)
    for partition, batch in by_partition.items():
        for page in memory.throttle.pages(batch):
            async with memory.throttle.step(partition):
                index = await memory.indexes.current(partition)
                current = [each for each in page if index.is_current(each.node, each.digest)]
                if stored := [Vector(each.node, model, each.digest, _decoded(each)) for each in current]:
                    await memory.store.commit(Commit(partition, vectors=stored))


async def await_vectors(memory: Memory, partition: str, session: str, wait_s: float) -> int:
    """Wait for a session's vectors, and return how many are still missing. Raises if the model cannot be had."""
    if not memory.embedder:
        return 0
    deadline = time.monotonic() + wait_s
    while True:
        moved_on = memory.indexes.moved_on
        index = await memory.indexes.current(partition)
        missing = int((index.without_vector() & (index.rows["session"] == key(session))).sum())
        if not missing or time.monotonic() >= deadline or memory.runtime.draining.is_set():
            return missing
        await memory.embedder.ready()
        await memory.runtime.pause(min(deadline - time.monotonic(), _LOOK_AGAIN_S), moved_on)


def _most_urgent(indexes: Mapping[str, Contents], model: str, limit: int, skip: set[str]) -> list[str]:
    # The shortest backlog goes first, so that one big repository does not hold up every other project.
    waiting = sorted(((index, index.awaiting(model)) for index in indexes.values()), key=lambda pair: pair[1].sum())
    ids: list[str] = []
    for kinds in _URGENCY:
        for index, missing in waiting:
            rows = np.flatnonzero(missing & index.rows.among("kind", map(kind_code, kinds)))[: limit + len(skip)]
            ids += [index.rows.ids[row] for row in rows if index.rows.ids[row] not in skip]
            if len(ids) >= limit:
                return ids[:limit]
    return ids


def _decoded(vector: TextVector) -> bytes:
    try:
        values = base64.b64decode(vector.values, validate=True)
    except binascii.Error:
        values = b""
    if not values or len(values) % 4:
        raise Invalid(f"The vector of {vector.node} is not float32 values in base64.")
    return values
