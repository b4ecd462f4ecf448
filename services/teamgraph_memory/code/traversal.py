"""Follows the code graph's edges as one checkout sees them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from teamgraph_memory.code.members import call_aliases, members_elsewhere, with_members
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.store.port import Edge, GraphStore, Node

MAX_EDGES = 5000
_MAX_DISTANCE = 4
_MAX_REACHED = 2000


class Neighbour(NamedTuple):
    """An edge, and the node at its far end."""

    edge: Edge
    node: Node
    entity: Entity

    @property
    def guess(self) -> bool:
        return bool(self.edge.props.get("guess"))


class Reached(NamedTuple):
    neighbour: Neighbour
    distance: int
    guess: bool


def _node_ids(entity: Entity, checkout: str) -> list[str]:
    """Return an entity's ids in a checkout. A file has two: its own, and its module's for top-level calls."""
    place = entity.file.place.within(checkout)
    return [place.symbol_id(entity.symbol), *([] if entity.symbol else [place.file_id])]


def target_ids(entities: Sequence[Entity]) -> list[str]:
    """Return the ids that edges to the entities end at. That includes the tracked version of a shadowed one."""
    return [id for each in entities for layer in {each.file.place.checkout, TRACKED} for id in _node_ids(each, layer)]


class Traversal:
    def __init__(self, store: GraphStore, view: CodeView) -> None:
        self._store = store
        self._view = view
        self._resolver = Resolver(view)
        self.truncated = False

    async def incoming(self, entities: Sequence[Entity], *types: str) -> list[Neighbour]:
        """Follow incoming edges, except those from a shadowed file or another checkout's overlay."""
        edges = await self._store.edges(target_ids(entities), "in", types, limit=MAX_EDGES)
        neighbours = await self._neighbours(edges, [edge.source for edge in edges])
        return [
            each for each in neighbours if each.node.props.get("checkout", TRACKED) == each.entity.file.place.checkout
        ]

    async def users(self, entities: Sequence[Entity], *types: str) -> list[Neighbour]:
        """Follow incoming edges, and add the calls that reach an entity under another name."""
        aliases = {
            other: (entity, guess) for entity in entities for other, guess in call_aliases(self._resolver, entity)
        }
        others = list(aliases.keys() - entities)
        by_id = {id: aliases[other] for other in others for id in target_ids([other])}
        neighbours = await self.incoming(entities, *types)
        for neighbour in await self.incoming(others, "CALLS"):
            entity, guess = by_id[neighbour.edge.target]
            if neighbour.entity != entity:
                props = {**neighbour.edge.props, "guess": guess or neighbour.guess}
                neighbours.append(neighbour._replace(edge=replace(neighbour.edge, target=entity.id, props=props)))
        return sorted(neighbours, key=_confirmed_first)

    async def overrides(self, method: Entity) -> list[Neighbour]:
        """Return the methods of that name in the subclasses of its class."""
        owner = self._resolver.owner(method) if method.label == "Function" else None
        if not owner:
            return []
        name, subclasses, frontier = method.file.definitions[method.symbol].name, {owner}, {owner}
        while frontier := {each.entity for each in await self.incoming(list(frontier), "EXTENDS")} - subclasses:
            subclasses |= frontier
        methods = {self._resolver.method(each, name) for each in subclasses} - {method}
        ids = [each.id for each in methods if each and self._resolver.owner(each) in subclasses]
        return await self._neighbours([Edge(id, "EXTENDS", method.id) for id in ids], ids)

    async def outgoing(self, entities: Sequence[Entity], *types: str) -> list[Neighbour]:
        ids = [id for each in entities for id in _node_ids(each, each.file.place.checkout)]
        return await self.outgoing_from_ids(ids, *types)

    async def members(self, entity: Entity) -> list[Neighbour]:
        ids = [each.id for each in members_elsewhere(self._view, entity)]
        elsewhere = await self._neighbours([Edge(entity.id, "CONTAINS", id) for id in ids], ids)
        return [*await self.outgoing([entity], "CONTAINS"), *elsewhere]

    async def outgoing_from_ids(self, ids: Sequence[str], *types: str) -> list[Neighbour]:
        edges = await self._store.edges(ids, "out", types, limit=MAX_EDGES)
        neighbours = await self._neighbours(edges, [edge.target for edge in edges])
        current = await self._store.get([each.entity.id for each in neighbours if each.entity.id != each.node.id])
        return [each._replace(node=current.get(each.entity.id, each.node)) for each in neighbours]

    async def impact(self, target: Entity) -> list[Reached]:
        """Return what transitively calls, extends, overrides or imports the target, nearest and confirmed first."""
        types = ("CALLS", "EXTENDS") if target.symbol else ("CALLS", "EXTENDS", "DEPENDS_ON")
        frontier = dict.fromkeys(with_members(self._view, target), False)
        seen, reached = set(frontier), list[Reached]()
        for distance in range(1, _MAX_DISTANCE + 1):
            confirmed = set(target_ids([entity for entity, guess in frontier.items() if not guess]))
            neighbours = await self.users(list(frontier), *types)
            if distance == 1:
                neighbours += await self.overrides(target)
            found = [Reached(each, distance, each.guess or each.edge.target not in confirmed) for each in neighbours]
            frontier = {}
            for each in sorted(found, key=lambda each: (each.guess, each.neighbour.entity.reference)):
                if each.neighbour.entity not in seen:
                    seen.add(each.neighbour.entity)
                    frontier[each.neighbour.entity] = each.guess
                    reached.append(each)
            if not frontier:
                return reached
            if len(reached) > _MAX_REACHED:
                break
        self.truncated |= any(each.entity not in seen for each in await self.users(list(frontier), *types))
        return reached

    async def _neighbours(self, edges: Sequence[Edge], far_ends: Sequence[str]) -> list[Neighbour]:
        self.truncated |= len(edges) == MAX_EDGES
        nodes = await self._store.get(list(set(far_ends)))
        neighbours = []
        for edge, node in zip(edges, map(nodes.get, far_ends), strict=True):
            if node and node.partition == self._view.project and "lane" not in node.props:
                entity = self._view.entity(node.props.get("path", ""), node.props.get("qualified", ""))
                if entity:
                    neighbours.append(Neighbour(edge, node, entity))
        return sorted(neighbours, key=_confirmed_first)


def _confirmed_first(neighbour: Neighbour) -> tuple[bool, str, int]:
    return neighbour.guess, neighbour.entity.file.path, neighbour.node.props.get("start_line", 0)
