"""Expires old activity and old receipts."""

from dataclasses import replace
from datetime import UTC, datetime

from teamgraph_memory.activity.recording import ACTIVITY_EDGES, exclusive_commands
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.persistence.writes import RECEIPT, RECEIPT_RETENTION
from teamgraph_memory.recaps.records import RECAP
from teamgraph_memory.store.port import ORGANISATION, Commit
from teamgraph_memory.upkeep.chore import ChoreRun, versions

_SESSIONS_PER_PAGE = 25


async def expire_activity(run: ChoreRun) -> None:
    """Remove what idle sessions read, edited and ran, and their recaps. Their turns stay."""
    store, since = run.store, run.request.active_since.timestamp()
    page = await run.read_page("Session", RECAP, size=_SESSIONS_PER_PAGE)
    if page and page[0].label == RECAP:
        if old := [node for node in page if node.props["active"] < since]:
            await run.try_commit(Commit(run.project, delete_nodes=[node.id for node in old], expect=versions(old)))
        return
    idle = {session.id: session for session in page if epoch_seconds(session.props.get("active"), since) < since}
    if not idle:
        return
    edges = await store.edges(list(idle), "out", ACTIVITY_EDGES)
    commands = await exclusive_commands(store, list(idle))
    with_turns = [session for session in idle.values() if "last_turn" in session.props]
    cleared = {"active": None, "activity_keys": None}
    change = Commit(
        run.project,
        nodes=[replace(session, props={**session.props, **cleared}) for session in with_turns],
        delete_nodes=[node.id for node in (*idle.values(), *commands) if "last_turn" not in node.props],
        delete_edges=edges,
        expect=versions([*idle.values(), *commands]),
    )
    if await run.try_commit(change):
        run.expired["activity_records"] += len(edges)


async def expire_receipts(run: ChoreRun) -> None:
    page = await run.read_page(RECEIPT, partitions=(ORGANISATION, run.project))
    cutoff = (datetime.now(UTC) - RECEIPT_RETENTION).isoformat()
    old = [node for node in page if node.props.get("time", "") < cutoff]
    if old and await run.try_commit(Commit(old[0].partition, delete_nodes=[n.id for n in old], expect=versions(old))):
        run.expired["receipts"] += len(old)
