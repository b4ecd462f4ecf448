"""Follows the code graph's edges as one checkout sees them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from teamgraph_memory.code.members import called_through, members_elsewhere, with_members
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.view import CodeView, Source
from teamgraph_memory.store.port import Edge, GraphStore, Node

MAX_EDGES = 5000
_MAX_DISTANCE = 4
_MAX_REACHED = 2000


class Step(NamedTuple):
    """One edge, and what lies at its far end."""

    edge: Edge
    node: Node
    source: Source

    @property
    def guess(self) -> bool:
        return bool(self.edge.props.get("guess"))


class Reach(NamedTuple):
    step: Step
    distance: int
    guess: bool


def node_ids(source: Source, checkout: str) -> list[str]:
    """A file acts through two nodes: its own, and its module's for the calls at its top level."""
    place = source.file.place.within(checkout)
    return [place.symbol_id(source.symbol), *([] if source.symbol else [place.file_id])]


def target_ids(sources: Sequence[Source]) -> list[str]:
    """Tracked files still point at the tracked version of what an overlay shadows."""
    return [id for each in sources for layer in {each.file.place.checkout, TRACKED} for id in node_ids(each, layer)]


class Walker:
    def __init__(self, store: GraphStore, view: CodeView) -> None:
        self._store = store
        self._view = view
        self._resolver = Resolver(view)
        self.cut_short = False

    async def into(self, sources: Sequence[Source], *types: str) -> list[Step]:
        """Edges from a shadowed file, or from another checkout's overlay, do not count."""
        edges = await self._store.edges(target_ids(sources), "in", types, limit=MAX_EDGES)
        steps = await self._steps(edges, [edge.source for edge in edges])
        return [step for step in steps if step.node.props.get("checkout", TRACKED) == step.source.file.place.checkout]

    async def users(self, sources: Sequence[Source], *types: str) -> list[Step]:
        """As `into`, and with the calls that reach a source under another name, which are shown as calls of it."""
        routes = {
            other: (source, guess) for source in sources for other, guess in called_through(self._resolver, source)
        }
        others = list(routes.keys() - sources)
        by_id = {id: routes[other] for other in others for id in target_ids([other])}
        steps = await self.into(sources, *types)
        for step in await self.into(others, "CALLS"):
            source, guess = by_id[step.edge.target]
            if step.source != source:
                edge = replace(step.edge, target=source.id, props={**step.edge.props, "guess": guess or step.guess})
                steps.append(step._replace(edge=edge))
        return sorted(steps, key=_surest_first)

    async def overrides(self, method: Source) -> list[Step]:
        """The methods of that name in the subclasses of its class."""
        owner = self._resolver.owner(method) if method.label == "Function" else None
        if not owner:
            return []
        name, subclasses, frontier = method.file.definitions[method.symbol].name, {owner}, {owner}
        while frontier := {step.source for step in await self.into(list(frontier), "EXTENDS")} - subclasses:
            subclasses |= frontier
        methods = {self._resolver.method(each, name) for each in subclasses} - {method}
        ids = [each.id for each in methods if each and self._resolver.owner(each) in subclasses]
        return await self._steps([Edge(id, "EXTENDS", method.id) for id in ids], ids)

    async def out_of(self, sources: Sequence[Source], *types: str) -> list[Step]:
        ids = [id for each in sources for id in node_ids(each, each.file.place.checkout)]
        return await self.out_of_nodes(ids, *types)

    async def members(self, source: Source) -> list[Step]:
        ids = [each.id for each in members_elsewhere(self._view, source)]
        elsewhere = await self._steps([Edge(source.id, "CONTAINS", id) for id in ids], ids)
        return [*await self.out_of([source], "CONTAINS"), *elsewhere]

    async def out_of_nodes(self, ids: Sequence[str], *types: str) -> list[Step]:
        edges = await self._store.edges(ids, "out", types, limit=MAX_EDGES)
        steps = await self._steps(edges, [edge.target for edge in edges])
        current = await self._store.get([step.source.id for step in steps if step.source.id != step.node.id])
        return [step._replace(node=current.get(step.source.id, step.node)) for step in steps]

    async def impact(self, target: Source) -> list[Reach]:
        """What calls, extends, overrides or imports the target, and so on outwards. Nearest and surest first."""
        types = ("CALLS", "EXTENDS") if target.symbol else ("CALLS", "EXTENDS", "DEPENDS_ON")
        frontier = dict.fromkeys(with_members(self._view, target), False)
        seen, reached = set(frontier), list[Reach]()
        for distance in range(1, _MAX_DISTANCE + 1):
            sure = set(target_ids([source for source, guess in frontier.items() if not guess]))
            steps = await self.users(list(frontier), *types)
            steps += await self.overrides(target) if distance == 1 else []
            found = [Reach(step, distance, step.guess or step.edge.target not in sure) for step in steps]
            frontier = {}
            for reach in sorted(found, key=lambda each: (each.guess, each.step.source.reference)):
                if reach.step.source not in seen:
                    seen.add(reach.step.source)
                    frontier[reach.step.source] = reach.guess
                    reached.append(reach)
            if not frontier:
                return reached
            if len(reached) > _MAX_REACHED:
                break
        self.cut_short |= any(step.source not in seen for step in await self.users(list(frontier), *types))
        return reached

    async def _steps(self, edges: Sequence[Edge], far_ends: Sequence[str]) -> list[Step]:
        self.cut_short |= len(edges) == MAX_EDGES
        nodes = await self._store.get(list(set(far_ends)))
        steps = []
        for edge, node in zip(edges, map(nodes.get, far_ends), strict=True):
            if node and node.partition == self._view.project and "lane" not in node.props:
                source = self._view.source(node.props.get("path", ""), node.props.get("qualified", ""))
                steps += [Step(edge, node, source)] if source else []
        return sorted(steps, key=_surest_first)


def _surest_first(step: Step) -> tuple[bool, str, int]:
    return step.guess, step.source.file.path, step.node.props.get("start_line", 0)
