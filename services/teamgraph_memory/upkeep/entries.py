"""Repairs to what people and agents wrote: the lane it lies in, and the edges to where it came from."""

from collections.abc import Iterator
from dataclasses import replace

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.investigations import expert_lane
from teamgraph_contracts.policy.lanes import private_lane
from teamgraph_memory.notes.reading import NOTE
from teamgraph_memory.notes.topics import TOPIC, topic_links
from teamgraph_memory.persistence.sessions import Session, agent_node
from teamgraph_memory.store.port import Commit, Edge, Node
from teamgraph_memory.upkeep.visit import Visit, versions

_ENTRIES_A_PAGE = 100


async def repair(visit: Visit) -> None:
    page = await visit.nodes("Session", "Turn", NOTE, "Investigation", size=_ENTRIES_A_PAGE)
    scoped = [replace(node, props={**node.props, "lane": _lane(visit, node)}) for node in page]
    moved = [node for node, before in zip(scoped, page, strict=True) if node != before]
    origins = [origin for node in scoped for origin in _origins(visit.project, node)]
    sources = {origin.id: origin for origin in origins if isinstance(origin, Node)}
    stored = await visit.store.get(list(sources))
    created = [node for node in sources.values() if node.id not in stored]
    edges = await visit.missing([origin for origin in origins if isinstance(origin, Edge)], created)
    if await visit.commit(Commit(visit.project, [*moved, *created], edges, expect=versions([*page, *created]))):
        visit.changed.update(scopes_repaired=len(moved), origins_restored=len(edges))


async def remove_orphans(visit: Visit) -> None:
    """Nodes that exist only for the sake of others, and are joined to none. Nothing searchable is among them."""
    page = await visit.nodes(TOPIC, "Command", "Step")
    joined = {
        end for edge in await visit.store.edges([n.id for n in page], "both") for end in (edge.source, edge.target)
    }
    # An expert's step is found by its `parent` too.
    parents = await visit.store.get([node.props["parent"] for node in page if "parent" in node.props])
    orphans = [node for node in page if node.id not in joined and node.props.get("parent") not in parents]
    if await visit.commit(Commit(visit.project, delete_nodes=[node.id for node in orphans], expect=versions(orphans))):
        visit.changed["orphans_removed"] += len(orphans)


def _lane(visit: Visit, node: Node) -> str:
    """An entry without a lane is seen by all, so one whose lane cannot be worked out goes to its author alone."""
    props, authors = node.props, private_lane(node.props.get("author", ""))
    if node.label == "Investigation" and "parent" in props:
        return expert_lane(props["parent"].rpartition(":")[2])
    stated: str = props.get("lane") or authors
    if "session" not in props:
        return stated
    # The ids of a session and its turns were derived from the lane, so they tell which one it was.
    sessions = (Session(visit.project, lane, props["session"]) for lane in (stated, authors, *visit.policy.lanes))
    return next((session.lane for session in sessions if node.id.startswith(_id_within(session, node))), stated)


def _id_within(session: Session, node: Node) -> str:
    return session.turn_id(node.props["turn"]) if "turn" in node.props else session.id


def _origins(project: str, node: Node) -> Iterator[Node | Edge]:
    """The edges that an entry's own properties imply, and the nodes at their ends that can be made again."""
    props = node.props
    if node.label == "Turn" and props.keys() >= {"session", "turn", "author", "time"}:
        yield from _turn_origins(Session(project, props["lane"], props["session"]), node)
    elif node.label == "Investigation" and "parent" in props:
        yield Edge(node.id, "MADE_BY", props["parent"])
    elif node.label == NOTE and "text" in props:
        topics, edges = topic_links(project, node)
        yield from topics
        yield from edges
        if "supersedes" in props:
            yield Edge(node.id, "SUPERSEDES", props["supersedes"])


def _turn_origins(session: Session, turn: Node) -> list[Node | Edge]:
    if turn.id != (first_window := _id_within(session, turn)):
        return [Edge(turn.id, "PART_OF", first_window)]
    author = Caller(kind="agent", name=turn.props["author"], project=session.project)
    held, agent = session.new_node(author, turn.props["time"]), agent_node(author)
    held = replace(held, props={**held.props, "last_turn": turn.id})
    return [held, agent, Edge(turn.id, "IN_SESSION", held.id), Edge(turn.id, "CAPTURED_BY", agent.id)]
