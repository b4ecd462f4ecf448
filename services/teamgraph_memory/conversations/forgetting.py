"""Removing a session: its turns, its activity, and the commands that only it ran."""

from contextlib import suppress

from teamgraph_contracts.caller import Caller
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.store.port import Commit, GraphStore, Node, PreconditionFailed


def may_forget(caller: Caller, session: Node) -> bool:
    """Whoever may write its lane, the person whose agent held it, and an owner."""
    own_agent = caller.kind == "person" and caller.person == session.props.get("person")
    return session.props["lane"] in caller.write_lanes or own_agent or caller.owner


async def forget_session(store: GraphStore, session: Session) -> int:
    """Returns how many turns were removed."""
    while True:
        with suppress(PreconditionFailed):
            return await _forget(store, session)


async def _forget(store: GraphStore, session: Session) -> int:
    stored = await store.get([session.id, session.tombstone_id])
    if session.id not in stored:
        return 0
    windows = await store.find(session.project, "Turn", {"session": session.name, "lane": session.lane})
    turns = {session.turn_id(window.props["turn"]) for window in windows}
    commands = {edge.target for edge in await store.edges([session.id], "out", ["RAN"])}
    commands -= {edge.target for edge in await store.edges(list(commands), "in", ["RAN"]) if edge.source != session.id}
    # The hooks send a whole transcript again and again, so the turns' ids are kept in order to refuse them.
    earlier = stored[session.tombstone_id].props["turns"] if session.tombstone_id in stored else []
    props = {"session": session.name, "lane": session.lane, "person": stored[session.id].props.get("person")}
    await store.commit(
        Commit(
            session.project,
            nodes=[Node(session.tombstone_id, "ForgottenSession", props | {"turns": sorted({*earlier, *turns})})],
            delete_nodes=[session.id, *(window.id for window in windows), *commands],
            expect={session.id: stored[session.id].version},
        )
    )
    return len(turns)
