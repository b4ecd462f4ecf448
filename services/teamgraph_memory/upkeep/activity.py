"""Expires what idle sessions read, edited and ran. Their turns stay."""

from dataclasses import replace

from teamgraph_memory.activity.recording import ACTIVITY_EDGES
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.store.port import Commit, Node
from teamgraph_memory.upkeep.chore import ChoreRun, versions

_SESSIONS_PER_PAGE = 25


async def expire(run: ChoreRun) -> None:
    store, since = run.store, run.request.active_since.timestamp()
    page = await run.read_page("Session", size=_SESSIONS_PER_PAGE)
    idle = {session.id: session for session in page if epoch_seconds(session.props.get("active"), since) < since}
    if not idle:
        return
    uses = await store.edges(list(idle), "out", ACTIVITY_EDGES)
    ran = await store.get([use.target for use in uses if use.type == "RAN"])
    still_run = {edge.target for edge in await store.edges(list(ran), "in", ("RAN",)) if edge.source not in idle}
    commands = [command for command in ran.values() if command.id not in still_run]
    change = Commit(
        run.project,
        nodes=[_without_activity(session) for session in idle.values() if "last_turn" in session.props],
        delete_nodes=[node.id for node in (*idle.values(), *commands) if "last_turn" not in node.props],
        delete_edges=uses,
        expect=versions([*idle.values(), *commands]),
    )
    if await run.try_commit(change):
        run.expired["activity_records"] += len(uses)


def _without_activity(session: Node) -> Node:
    return replace(session, props={**session.props, "active": None, "activity_keys": None})
