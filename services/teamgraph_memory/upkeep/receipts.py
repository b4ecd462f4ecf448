"""Retention of the receipts that writes to team knowledge leave."""

from teamgraph_memory.knowledge.receipts import RECEIPT, has_expired
from teamgraph_memory.store.port import ORGANISATION, Commit
from teamgraph_memory.upkeep.visit import Visit, versions


async def expire(visit: Visit) -> None:
    old = list(filter(has_expired, await visit.nodes(RECEIPT, partition=ORGANISATION)))
    if await visit.commit(Commit(ORGANISATION, delete_nodes=[node.id for node in old], expect=versions(old))):
        visit.expired["receipts"] += len(old)
