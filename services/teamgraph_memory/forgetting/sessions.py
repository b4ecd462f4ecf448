"""Removes a session: its turns, its activity, its recaps, and the commands that only it ran."""

from dataclasses import replace
from functools import partial

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.conversations import SessionForgotten
from teamgraph_core.errors import NotFound
from teamgraph_memory.activity.recording import exclusive_commands
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.persistence.writes import write_once
from teamgraph_memory.recaps.recording import recap_nodes
from teamgraph_memory.store.port import Commit, GraphStore, Node
from teamgraph_runtime.routes import Call


async def forget_session(store: GraphStore, call: Call, name: str) -> int:
    """Remove a session from each lane where the caller may, and return the number of turns. Raises NotFound."""
    project, where = call.caller.project, {"session": name}
    found = [*await store.find(project, "Session", where), *await store.find(project, "ForgottenSession", where)]
    lanes = {node.props["lane"] for node in found if _may_forget(call.caller, node)}
    if not lanes:
        raise NotFound(f"No session {name!r} lies in a lane that you may write. A hit names its session.")
    turns = 0
    for lane in lanes:
        prepare = partial(_prepare_removal, store, Session(project, lane, name))
        turns += (await write_once(store, replace(call, key=f"{call.key}/{lane}"), prepare)).turns
    return turns


def _may_forget(caller: Caller, session: Node) -> bool:
    is_own_agent = caller.kind == "person" and caller.person == session.props.get("person")
    return session.props["lane"] in caller.write_lanes or is_own_agent or caller.owner


async def _prepare_removal(store: GraphStore, session: Session) -> tuple[Commit | None, SessionForgotten]:
    stored = await store.get([session.id, session.tombstone_id])
    if session.id not in stored:
        return None, SessionForgotten(turns=0)
    windows = await store.find(session.project, "Turn", {"session": session.name, "lane": session.lane})
    turns = {session.turn_id(window.props["turn"]) for window in windows}
    commands = await exclusive_commands(store, [session.id])
    # The hooks send a whole transcript again and again, so the turns' ids are kept in order to refuse them.
    earlier = stored[session.tombstone_id].props["turns"] if session.tombstone_id in stored else []
    props = {"session": session.name, "lane": session.lane, "person": stored[session.id].props.get("person")}
    commit = Commit(
        session.project,
        nodes=[Node(session.tombstone_id, "ForgottenSession", props | {"turns": sorted({*earlier, *turns})})],
        delete_nodes=[session.id, *(node.id for node in (*windows, *commands, *await recap_nodes(store, session)))],
        expect={session.id: stored[session.id].version},
    )
    return commit, SessionForgotten(turns=len(turns))
