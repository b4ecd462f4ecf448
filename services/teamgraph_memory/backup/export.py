"""Reads a consistent copy of a partition while it is being written to.

The export follows the change feed from its start, so a node that changes meanwhile is exported again, and the later
record wins. It ends once a page has not changed while it was read. The records then show the partition at one revision,
with no partial commit.
"""

from collections import defaultdict
from collections.abc import Sequence

from teamgraph_contracts.archive import Embedding, Entity, Link, Page
from teamgraph_contracts.models import Model
from teamgraph_memory.store.port import Cursor, GraphStore

_BATCH_SIZE = 200


class Position(Model):
    start: Cursor | None = None
    end: Cursor | None = None
    """The end of the feed's range, when that range fills several pages."""
    after: str = ""
    """The last id that was read of that range."""


async def read_page(store: GraphStore, partition: str, position: Position) -> tuple[Page, Position | None]:
    """Return the next records, and the position after them unless they are the last. Raises CursorExpired."""
    changes = await store.changes(partition, position.start)
    end = position.end or changes.cursor
    ids = sorted(id for id in {*changes.changed, *changes.deleted} if id > position.after)
    page, after = Page(), position.after
    for first in range(0, len(ids), _BATCH_SIZE):
        for entity in await _entities(store, ids[first : first + _BATCH_SIZE]):
            if page.is_full:
                return page, Position(start=position.start, end=end, after=after)
            page.add(entity.to_json())
            after = entity.id
    if not position.end and not changes.more:
        since = await store.changes(partition, end)
        if not since.more and {*since.changed, *since.deleted}.isdisjoint(ids):
            return page, None
    return page, Position(start=end)


async def _entities(store: GraphStore, ids: Sequence[str]) -> list[Entity]:
    nodes, vectors = await store.get(ids), await store.vectors(ids)
    links = defaultdict(list)
    for edge in await store.edges(ids):
        links[edge.source].append(Link(type=edge.type, target=edge.target, properties=dict(edge.props) or None))

    def entity(id: str) -> Entity:
        if id not in nodes:
            return Entity(id=id)
        vector = vectors.get(id)
        return Entity(
            id=id,
            label=nodes[id].label,
            properties=dict(nodes[id].props),
            edges=links.get(id),
            vector=Embedding(model=vector.model, digest=vector.digest, values=vector.values) if vector else None,
        )

    return [entity(id) for id in ids]
