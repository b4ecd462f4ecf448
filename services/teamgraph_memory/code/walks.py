"""Follows the code graph's edges as one checkout sees them."""

from collections.abc import Sequence
from typing import NamedTuple

from teamgraph_memory.code.outlines import TRACKED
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


def with_members(source: Source) -> list[Source]:
    inside = f"{source.symbol}." if source.symbol else ""
    return [source, *(Source(source.file, name) for name in source.file.definitions if name.startswith(inside))]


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
        self.cut_short = False

    async def into(self, sources: Sequence[Source], *types: str) -> list[Step]:
        """Edges from a shadowed file, or from another checkout's overlay, do not count."""
        edges = await self._store.edges(target_ids(sources), "in", types, limit=MAX_EDGES)
        steps = await self._steps(edges, [edge.source for edge in edges])
        return [step for step in steps if step.node.props.get("checkout", TRACKED) == step.source.file.place.checkout]

    async def out_of(self, sources: Sequence[Source], *types: str) -> list[Step]:
        ids = [id for each in sources for id in node_ids(each, each.file.place.checkout)]
        return await self.out_of_nodes(ids, *types)

    async def out_of_nodes(self, ids: Sequence[str], *types: str) -> list[Step]:
        edges = await self._store.edges(ids, "out", types, limit=MAX_EDGES)
        steps = await self._steps(edges, [edge.target for edge in edges])
        current = await self._store.get([step.source.id for step in steps if step.source.id != step.node.id])
        return [step._replace(node=current.get(step.source.id, step.node)) for step in steps]

    async def impact(self, target: Source) -> list[Reach]:
        """What calls, extends or imports the target, and so on outwards. Nearest and surest first."""
        types = ("CALLS", "EXTENDS") if target.symbol else ("CALLS", "EXTENDS", "DEPENDS_ON")
        frontier = dict.fromkeys(with_members(target), False)
        seen, reached = set(frontier), list[Reach]()
        for distance in range(1, _MAX_DISTANCE + 1):
            sure = set(target_ids([source for source, guess in frontier.items() if not guess]))
            steps = await self.into(list(frontier), *types)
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
        self.cut_short = True
        return reached

    async def _steps(self, edges: Sequence[Edge], far_ends: Sequence[str]) -> list[Step]:
        self.cut_short |= len(edges) == MAX_EDGES
        nodes = await self._store.get(list(set(far_ends)))
        steps = []
        for edge, node in zip(edges, map(nodes.get, far_ends), strict=True):
            if node and node.partition == self._view.project and "lane" not in node.props:
                source = self._view.source(node.props.get("path", ""), node.props.get("qualified", ""))
                steps += [Step(edge, node, source)] if source else []
        return sorted(steps, key=lambda step: (step.guess, step.source.file.path, step.node.props.get("start_line", 0)))
