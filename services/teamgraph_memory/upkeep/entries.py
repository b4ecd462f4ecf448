"""Repairs the lanes and the provenance edges of what people and agents wrote."""

from collections.abc import Iterator
from dataclasses import replace

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.investigations import expert_lane
from teamgraph_contracts.policy.lanes import private_lane
from teamgraph_memory.notes.reading import NOTE
from teamgraph_memory.notes.topics import TOPIC, topic_links
from teamgraph_memory.persistence.sessions import Session, agent_node
from teamgraph_memory.store.port import Commit, Edge, Node
from teamgraph_memory.upkeep.chore import ChoreRun, versions

_ENTRIES_PER_PAGE = 100


async def repair(run: ChoreRun) -> None:
    page = await run.read_page("Session", "Turn", NOTE, "Investigation", size=_ENTRIES_PER_PAGE)
    with_lanes = [replace(node, props={**node.props, "lane": _lane(run, node)}) for node in page]
    moved = [node for node, before in zip(with_lanes, page, strict=True) if node != before]
    implied = [each for node in with_lanes for each in _provenance(run.project, node)]
    implied_nodes = {each.id: each for each in implied if isinstance(each, Node)}
    stored = await run.store.get(list(implied_nodes))
    created = [node for node in implied_nodes.values() if node.id not in stored]
    edges = await run.missing_edges([each for each in implied if isinstance(each, Edge)], created)
    if await run.try_commit(Commit(run.project, [*moved, *created], edges, expect=versions([*page, *created]))):
        run.changed.update(scopes_repaired=len(moved), origins_restored=len(edges))


async def remove_orphans(run: ChoreRun) -> None:
    """Remove the auxiliary nodes that are linked to nothing. None of them is searchable."""
    page = await run.read_page(TOPIC, "Command", "Step")
    linked = {end for edge in await run.store.edges([n.id for n in page], "both") for end in (edge.source, edge.target)}
    # An expert's step is found by its `parent` too.
    parents = await run.store.get([node.props["parent"] for node in page if "parent" in node.props])
    orphans = [node for node in page if node.id not in linked and node.props.get("parent") not in parents]
    if await run.try_commit(Commit(run.project, delete_nodes=[node.id for node in orphans], expect=versions(orphans))):
        run.changed["orphans_removed"] += len(orphans)


def _lane(run: ChoreRun, node: Node) -> str:
    """Return an entry's lane, or else its author's private one: an entry without a lane is visible to all."""
    props, author_lane = node.props, private_lane(node.props.get("author", ""))
    if node.label == "Investigation" and "parent" in props:
        return expert_lane(props["parent"].rpartition(":")[2])
    stated: str = props.get("lane") or author_lane
    if "session" not in props:
        return stated
    # The ids of a session and its turns were derived from the lane, so they tell which one it was.
    sessions = (Session(run.project, lane, props["session"]) for lane in (stated, author_lane, *run.policy.lanes))
    return next((session.lane for session in sessions if node.id.startswith(_expected_id(session, node))), stated)


def _expected_id(session: Session, node: Node) -> str:
    return session.turn_id(node.props["turn"]) if "turn" in node.props else session.id


def _provenance(project: str, node: Node) -> Iterator[Node | Edge]:
    """Yield the edges that an entry's properties imply, and those of their targets that can be created again."""
    props = node.props
    if node.label == "Turn" and props.keys() >= {"session", "turn", "author", "time"}:
        yield from _turn_provenance(Session(project, props["lane"], props["session"]), node)
    elif node.label == "Investigation" and "parent" in props:
        yield Edge(node.id, "MADE_BY", props["parent"])
    elif node.label == NOTE and "text" in props:
        topics, edges = topic_links(project, node)
        yield from topics
        yield from edges
        if "supersedes" in props:
            yield Edge(node.id, "SUPERSEDES", props["supersedes"])


def _turn_provenance(session: Session, turn: Node) -> list[Node | Edge]:
    if turn.id != (first_window := _expected_id(session, turn)):
        return [Edge(turn.id, "PART_OF", first_window)]
    author = Caller(kind="agent", name=turn.props["author"], project=session.project)
    session_node, agent = session.new_node(author, turn.props["time"]), agent_node(author)
    session_node = replace(session_node, props={**session_node.props, "last_turn": turn.id})
    return [session_node, agent, Edge(turn.id, "IN_SESSION", session_node.id), Edge(turn.id, "CAPTURED_BY", agent.id)]
