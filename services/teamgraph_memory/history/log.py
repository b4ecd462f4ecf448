"""Each project's commits, without their messages, held in memory and kept current from the store's change feed."""

import asyncio
from collections import defaultdict
from typing import NamedTuple

from teamgraph_memory.history.lineage import newest_first
from teamgraph_memory.history.records import ID_PREFIX, CommitRecord, commit_id
from teamgraph_memory.persistence.feed import FeedFollower, NodeChanges
from teamgraph_memory.store.port import GraphStore, Node


class Intake(NamedTuple):
    """How far the last client got."""

    tip: str = ""
    limit: int = 0
    exclusions: str = ""
    """The digest of the policy's."""
    expected: int = 0
    """How many commits memory holds once the client has sent all."""
    complete: bool = False
    shallow: bool = False
    """Whether older commits are missing because only shallow clones were read."""


class CommitLog(FeedFollower):
    page_size = 10_000

    def __init__(self, store: GraphStore, project: str) -> None:
        super().__init__(store, project)
        self.project = project
        self.records: dict[str, CommitRecord] = {}
        """By hash."""
        self.intake = Intake()
        self.writing = asyncio.Lock()
        self._intake_id = commit_id(project, "intake")
        self._hashes: dict[str, str] = {}
        self._order: list[CommitRecord] | None = None
        self._by_file: dict[str, list[CommitRecord]] | None = None

    @property
    def pending(self) -> int:
        """How many commits a client has listed and not yet sent."""
        return 0 if self.intake.complete else max(self.intake.expected - len(self.records), 0)

    def pending_notices(self) -> list[str]:
        return [f"History is still being read, newest first. Commits to come: {self.pending}."] if self.pending else []

    def commits(self) -> list[CommitRecord]:
        """Return all commits, newest first."""
        if self._order is None:
            self._order = newest_first(self.records)
        return self._order

    def touching(self, path: str) -> list[CommitRecord]:
        """Return the commits of a file, given by today's name, newest first. Noise is among them."""
        if self._by_file is None:
            self._by_file = defaultdict(list)
            for record in self.commits():
                for file in set(record.files):
                    self._by_file[file].append(record)
        return self._by_file.get(path, [])

    def intake_node(self, intake: Intake) -> Node:
        return Node(self._intake_id, "CommitIntake", intake._asdict())

    def follows(self, node_id: str) -> bool:
        return node_id.startswith(ID_PREFIX)

    async def apply(self, changes: NodeChanges) -> None:
        self._order = self._by_file = None
        for id, node in changes.items():
            if id == self._intake_id:
                self.intake = Intake(*(node.props[name] for name in Intake._fields)) if node else Intake()
            elif node:
                record = CommitRecord.from_node(node)
                self.records[record.hash], self._hashes[id] = record, record.hash
            elif hash := self._hashes.pop(id, None):
                del self.records[hash]

    async def reset(self) -> None:
        self.records, self._hashes, self.intake = {}, {}, Intake()
        self._order = self._by_file = None


class CommitLogs:
    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self.projects: dict[str, CommitLog] = {}

    async def of(self, project: str) -> CommitLog:
        """Return a project's commits, with every change so far."""
        if project not in self.projects:
            self.projects[project] = CommitLog(self._store, project)
        await self.projects[project].catch_up()
        return self.projects[project]
