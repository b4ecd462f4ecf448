"""Expires the receipts of idempotent writes."""

from datetime import UTC, datetime

from teamgraph_memory.persistence.writes import RECEIPT, RECEIPT_RETENTION
from teamgraph_memory.store.port import ORGANISATION, Commit
from teamgraph_memory.upkeep.chore import PAGE_SIZE, ChoreRun, versions


async def expire(run: ChoreRun) -> None:
    partitions = (ORGANISATION, run.project)
    partition, after = run.position(partitions)
    stored = await run.store.find(partition, RECEIPT, after=after, limit=PAGE_SIZE)
    run.advance(partitions, stored[-1].id if len(stored) == PAGE_SIZE else None)
    cutoff = (datetime.now(UTC) - RECEIPT_RETENTION).isoformat()
    old = [node for node in stored if node.props.get("time", "") < cutoff]
    if await run.try_commit(Commit(partition, delete_nodes=[node.id for node in old], expect=versions(old))):
        run.expired["receipts"] += len(old)
