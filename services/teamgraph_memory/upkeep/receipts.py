"""Retention of the receipts that writes to team knowledge and edits of notes leave."""

from teamgraph_memory.knowledge.receipts import RECEIPT, has_expired
from teamgraph_memory.store.port import ORGANISATION, Commit
from teamgraph_memory.upkeep.visit import PAGE_NODES, Visit, versions


async def expire(visit: Visit) -> None:
    partitions = (ORGANISATION, visit.project)
    partition, after = visit.position(partitions)
    stored = await visit.store.find(partition, RECEIPT, after=after, limit=PAGE_NODES)
    visit.go_on(partitions, stored[-1].id if len(stored) == PAGE_NODES else None)
    old = list(filter(has_expired, stored))
    if await visit.commit(Commit(partition, delete_nodes=[node.id for node in old], expect=versions(old))):
        visit.expired["receipts"] += len(old)
