"""Runs one page of a chore: tracks its position and collects its findings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TypeVar

from teamgraph_contracts.operations.maintenance import Findings
from teamgraph_contracts.operations.upkeep import MemoryUpkeep, Page
from teamgraph_contracts.policy.document import Policy
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.search.engine import SearchEngine
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node, PreconditionFailed

T = TypeVar("T")

PAGE_SIZE = 250


@dataclass
class ChoreRun:
    store: GraphStore
    indexes: Indexes
    code: CodeGraph
    engine: SearchEngine
    project: str
    policy: Policy
    request: MemoryUpkeep
    changed: Counter[str] = field(default_factory=Counter)
    expired: Counter[str] = field(default_factory=Counter)
    checked: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _next: str | None = None

    async def read_page(self, *labels: str, partitions: Sequence[str] = (), size: int = PAGE_SIZE) -> list[Node]:
        """Return this page of nodes, by default the project's, and advance. A page has one partition and one label."""
        parts = list(product(partitions or [self.project], labels))
        (partition, label), after = self.position(parts)
        nodes = await self.store.find(partition, label, after=after, limit=size)
        self.advance(parts, nodes[-1].id if len(nodes) == size else None)
        return nodes

    def position(self, parts: Sequence[T]) -> tuple[T, str]:
        """Return the part of the chore that this page lies in, and the position within that part."""
        number, _, after = self.request.after.partition(":")
        return parts[int(number or 0)], after

    def advance(self, parts: Sequence[T], after: str | None) -> None:
        """Start the next page at `after` in the same part, or for None at the start of the next part."""
        number = parts.index(self.position(parts)[0])
        if after is None:
            number += 1
        self._next = f"{number}:{after or ''}" if number < len(parts) else None

    async def missing_edges(self, edges: Sequence[Edge], created: Sequence[Node] = ()) -> list[Edge]:
        """Return the edges that the store lacks, and whose targets exist or are being created."""
        if not edges:
            return []
        wanted = {(edge.source, edge.type, edge.target): edge for edge in edges}
        sources, types = {edge.source for edge in edges}, {edge.type for edge in edges}
        for edge in await self.store.edges(list(sources), "out", list(types)):
            wanted.pop((edge.source, edge.type, edge.target), None)
        targets = {*await self.store.get([edge.target for edge in wanted.values()]), *(node.id for node in created)}
        return [edge for edge in wanted.values() if edge.target in targets]

    async def try_commit(self, change: Commit) -> bool:
        """Commit, unless there is nothing to write or someone else wrote first. The next cycle looks again."""
        if not (change.nodes or change.edges or change.vectors or change.delete_nodes or change.delete_edges):
            return False
        try:
            await self.store.commit(change)
        except PreconditionFailed:
            return False
        return True

    def result(self) -> Page:
        # Unary plus drops the counts of zero.
        findings = Findings(
            changed=+self.changed,
            expired=+self.expired,
            checked=+self.checked,
            problems=self.problems,
            notices=self.notices,
        )
        return Page(findings=findings, next=self._next)


def versions(nodes: Sequence[Node]) -> dict[str, int]:
    """Return the precondition that none of the nodes has changed since it was read."""
    return {node.id: node.version for node in nodes}
