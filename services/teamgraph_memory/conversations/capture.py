"""Decides what a batch of turns adds to the graph. A long turn's later windows are PART_OF its first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.conversations import Ingested, Turn
from teamgraph_core.errors import Invalid
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.code.names import resolve_mentions, resolve_name
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.conversations.text import strip_injected, windows
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.persistence.sessions import Session, agent_node
from teamgraph_memory.recaps.recording import with_turns
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node

_CODE_LINKS = ("DISCUSSES", "MENTIONS")


def clean_turns(turns: Sequence[Turn]) -> list[Turn]:
    """Return each turn once, without what our hooks injected. Raises Invalid."""
    by_id: dict[str, Turn] = {}
    for turn in turns:
        if by_id.setdefault(turn.id, turn).text != turn.text:
            raise Invalid(f"Two different turns have the id {turn.id!r}. Give each turn of a session its own.")
    return [turn.replace(text=text) for turn in by_id.values() if (text := strip_injected(turn.text))]


async def prepare_capture(
    store: GraphStore, graph: CodeGraph, caller: Caller, session: Session, turns: Sequence[Turn]
) -> tuple[Commit | None, Ingested]:
    """Prepare the commit that stores the turns that are new, or whose text has changed. A retry finds none."""
    by_id = {session.turn_id(turn.id): turn for turn in turns}
    stored = await store.get([session.id, session.tombstone_id, *by_id])
    for id in stored[session.tombstone_id].props["turns"] if session.tombstone_id in stored else ():
        by_id.pop(id, None)
    before = {id: stored[id].props if id in stored else {} for id in by_id}
    changed = {id: turn for id, turn in by_id.items() if before[id].get("digest") != digest(turn.text)}
    if not changed:
        return None, Ingested(stored=0)

    # Not rounded, because a turn's time decides whether feedback was recorded before or after it.
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    code, agent = await graph.view(caller), agent_node(caller)
    session_node = stored.get(session.id) or session.new_node(caller, next(iter(by_id.values())).time or now)
    edges, last_turn = _chain(list(by_id), stored, session_node.props.get("last_turn"))
    nodes = [agent, replace(session_node, props={**session_node.props, "last_turn": last_turn})]
    for id, turn in changed.items():
        first, *later = _window_nodes(session, caller, turn, turn.time or before[id].get("time", now))
        nodes += [first, *later]
        edges += [Edge(id, "IN_SESSION", session.id), Edge(id, "CAPTURED_BY", agent.id)]
        edges += code_links(code, first, turn.files)
        for window in later:
            edges += [Edge(window.id, "PART_OF", id), *code_links(code, window)]
    edited = [id for id in changed if id in stored]
    commit = Commit(
        session.project,
        nodes=nodes,
        edges=edges,
        delete_nodes=[f"{id}:{number}" for id in edited for number in range(1, before[id].get("windows", 1))],
        delete_edges=await store.edges(edited, "out", _CODE_LINKS) if edited else [],
        # Every capture puts the session's node, so that two captures of one session cannot interleave.
        expect={session.id: session_node.version},
    )
    commit = await with_turns(store, caller, session, list(changed.values()), commit)
    return commit, Ingested(stored=len(changed))


def code_links(code: CodeView, window: Node, files: Sequence[str] = ()) -> list[Edge]:
    """Return the edges from a turn's window to the given files, and to the code that its text names."""
    given = filter(None, (resolve_name(code, path) for path in files))
    sources = dict.fromkeys([*given, *resolve_mentions(code, window.props["text"])])
    return [Edge(window.id, "MENTIONS" if each.symbol else "DISCUSSES", code.stable_id(each)) for each in sources]


def _chain(ids: list[str], stored: Mapping[str, Node], last: str | None) -> tuple[list[Edge], str]:
    """Return the NEXT edges to and from the new turns, and the id of the turn that then ends the session."""
    new = {id for id in ids if id not in stored}
    # A batch with no known turn carries on from the end. Otherwise the known ones say where the others belong.
    chain = [last, *ids] if last and len(new) == len(ids) else ids
    edges = [Edge(one, "NEXT", other) for one, other in pairwise(chain) if one in new or other in new]
    return edges, ids[-1] if last is None or last in chain else last


def _window_nodes(session: Session, caller: Caller, turn: Turn, time: str) -> list[Node]:
    id, (first, *later) = session.turn_id(turn.id), windows(turn.text)
    common = {
        "kind": "conversation",
        "lane": session.lane,
        "session": session.name,
        "turn": turn.id,
        "speaker": turn.speaker,
        "author": caller.name,
        "branch": (caller.branch if turn.branch is None else turn.branch) or None,
        "time": time,
    }
    return [
        Node(id, "Turn", common | {"text": first, "digest": digest(turn.text), "windows": 1 + len(later)}),
        *(Node(f"{id}:{number}", "Turn", common | {"text": text}) for number, text in enumerate(later, 1)),
    ]
