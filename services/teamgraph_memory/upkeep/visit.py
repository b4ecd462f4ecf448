"""One page of a chore: where it starts, what it finds, and where the next one goes on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from teamgraph_contracts.operations.maintenance import Findings
from teamgraph_contracts.operations.upkeep import MemoryUpkeep, Page
from teamgraph_contracts.policy.document import Policy
from teamgraph_memory.context import Memory
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node, PreconditionFailed

T = TypeVar("T")

PAGE_NODES = 250


@dataclass
class Visit:
    memory: Memory
    project: str
    policy: Policy
    request: MemoryUpkeep
    changed: Counter[str] = field(default_factory=Counter)
    expired: Counter[str] = field(default_factory=Counter)
    checked: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _next: str | None = None

    @property
    def store(self) -> GraphStore:
        return self.memory.store

    async def nodes(self, *labels: str, size: int = PAGE_NODES, partition: str = "") -> list[Node]:
        """This page of the nodes with those labels, by default the project's. All on a page have the same label."""
        label, after = self.position(labels)
        nodes = await self.store.find(partition or self.project, label, after=after, limit=size)
        self.go_on(labels, nodes[-1].id if len(nodes) == size else None)
        return nodes

    def position(self, parts: Sequence[T]) -> tuple[T, str]:
        """Which part of the chore this page lies in, and after what."""
        number, _, after = self.request.after.partition(":")
        return parts[int(number or 0)], after

    def go_on(self, parts: Sequence[T], after: str | None) -> None:
        """In the same part after that, or with None in the next part."""
        number = parts.index(self.position(parts)[0]) + (after is None)
        self._next = f"{number}:{after or ''}" if number < len(parts) else None

    async def missing(self, edges: Sequence[Edge], created: Sequence[Node] = ()) -> list[Edge]:
        """Those of the edges that the store lacks, and whose targets exist or are being created."""
        if not edges:
            return []
        wanted = {(edge.source, edge.type, edge.target): edge for edge in edges}
        sources, types = {edge.source for edge in edges}, {edge.type for edge in edges}
        for edge in await self.store.edges(list(sources), "out", list(types)):
            wanted.pop((edge.source, edge.type, edge.target), None)
        targets = {*await self.store.get([edge.target for edge in wanted.values()]), *(node.id for node in created)}
        return [edge for edge in wanted.values() if edge.target in targets]

    async def commit(self, change: Commit) -> bool:
        """False when there is nothing to write, or someone else wrote first. The next cycle looks again."""
        if not (change.nodes or change.edges or change.vectors or change.delete_nodes or change.delete_edges):
            return False
        try:
            await self.store.commit(change)
        except PreconditionFailed:
            return False
        return True

    def page(self) -> Page:
        findings = Findings(
            changed=+self.changed,
            expired=+self.expired,
            checked=+self.checked,
            problems=self.problems,
            notices=self.notices,
        )
        return Page(findings=findings, next=self._next)


def versions(nodes: Sequence[Node]) -> dict[str, int]:
    """The precondition that none of the nodes has changed since it was read."""
    return {node.id: node.version for node in nodes}
