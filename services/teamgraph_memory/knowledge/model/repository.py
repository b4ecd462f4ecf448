"""All of the organisation's knowledge, held in memory and kept current from the store's change feed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from teamgraph_contracts.models import suggest
from teamgraph_contracts.operation import ReplyT
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_memory.knowledge.model import records
from teamgraph_memory.knowledge.model.records import Declaration, Entry, HistoryEvent, Record, Rule, RuleRecord
from teamgraph_memory.persistence.feed import FeedFollower, NodeChanges
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.persistence.writes import RECEIPT_PREFIX, call_digest, write_once
from teamgraph_memory.store.port import ORGANISATION, Commit, Edge, GraphStore, Node
from teamgraph_runtime.routes import Call

RecordT = TypeVar("RecordT", bound=Record)
RuleRecordT = TypeVar("RuleRecordT", bound=RuleRecord)
KeyT = TypeVar("KeyT", bound=Hashable)
T = TypeVar("T")

_HEAD = "knowledge-head"
"""Every write puts this node and expects its version. So writes are serial, whichever replicas make them."""


class Knowledge:
    """An immutable snapshot of the records at one revision, which may be kept across an `await`."""

    def __init__(self, nodes: dict[str, Node], records: dict[str, Record]) -> None:
        self.nodes = nodes
        """The nodes that are not records."""
        self.records = records
        self._cache: dict[Hashable, Any] = {}

    def cached(self, compute: Callable[["Knowledge", KeyT], T], key: KeyT) -> T:
        """Return `compute(self, key)`, computed once per revision so that a hook does not scan every record."""
        if (compute, key) not in self._cache:
            self._cache[compute, key] = compute(self, key)
        return cast(T, self._cache[compute, key])

    def all(self, kind: type[RecordT]) -> list[RecordT]:
        """Return the records of one class, oldest first."""
        return self.cached(_oldest_first, kind)

    def active_rules(self) -> list[Rule]:
        return [rule for rule in self.all(Rule) if rule.is_active]

    def active_entries(self) -> list[Entry]:
        return [entry for entry in self.all(Entry) if entry.is_active]

    def by_rule(self, kind: type[RuleRecordT]) -> defaultdict[str, list[RuleRecordT]]:
        grouped = defaultdict(list)
        for record in self.all(kind):
            grouped[record.rule_id].append(record)
        return grouped

    def declarations(self, project_id: str) -> list[Declaration]:
        return [each for each in self.all(Declaration) if each.project == project_id]

    def declaration(self, project_id: str, rule_id: str) -> Declaration | None:
        found = self.records.get(records.declaration_id(project_id, rule_id))
        return found if isinstance(found, Declaration) else None

    def seen_from(self, project_id: str) -> "Knowledge":
        """Return the snapshot in which each rule that a project declares is as its `teamgraph.toml` states it."""
        return self.cached(_with_declarations, project_id)

    def resolve(self, project_id: str, reference: str) -> str:
        """Return the id of the rule that a project declares under this name. Any other reference is an id already."""
        named = (each.rule_id for each in self.declarations(project_id) if each.name == reference)
        return reference if reference in self.records else next(named, reference)

    def products(self) -> dict[str, str]:
        """Return each product's name by its id."""
        return {id: node.props["name"] for id, node in self.nodes.items() if node.label == records.PRODUCT}

    def get(self, kind: type[RecordT], id: str) -> RecordT:
        """Return a record. Raises NotFound, or Invalid if it is of another class."""
        record = self.records.get(id)
        if isinstance(record, kind):
            return record
        wanted = "rule, decision or constraint" if kind is Entry else kind.__name__.lower()
        if record:
            raise Invalid(f"{id} is a {record.label}, and this needs the id of a {wanted}.")
        names = [each.name for each in self.all(Declaration) if each.name != id] if issubclass(kind, Entry) else []
        close = suggest(id, [*(each.id for each in self.all(kind)), *names])
        where = " knowledge_query and `teamgraph rules list` give ids." if issubclass(kind, Entry) else ""
        raise NotFound(f"There is no {wanted} with the id {id[:80]!r}.{close}{where}")

    def active_rule(self, id: str) -> Rule:
        rule = self.get(Rule, id)
        if not rule.is_active:
            successor = f" Use {rule.superseded_by}." if rule.superseded_by else ""
            raise Invalid(f"The rule {id} is {rule.status}.{successor}")
        return rule

    def with_changes(self, changed: NodeChanges) -> "Knowledge":
        updated = Knowledge(dict(self.nodes), dict(self.records))
        for id, node in changed.items():
            updated.nodes.pop(id, None)
            updated.records.pop(id, None)
            if node and (record := records.from_node(node)):
                updated.records[id] = record
            elif node:
                updated.nodes[id] = node
        return updated


class UnitOfWork(Knowledge):
    """Collects the changes of one write. Its reads see those changes."""

    def __init__(self, before: Knowledge, call: Call) -> None:
        super().__init__(before.nodes, dict(before.records))
        self.caller = call.caller
        self._before = before
        self._id_seed = call_digest(call)
        self._id_count = 0
        self._dirty: set[str] = set()
        self._shared_nodes: list[Node] = []
        self._edges: list[Edge] = []

    def new(self, prefix: str) -> dict[str, Any]:
        """Return the id, author and time of a new record. A retry gets the same ids."""
        self._id_count += 1
        id = f"{prefix}-{digest(f'{self._id_seed}/{self._id_count}')[:10]}"
        return {"id": id, "author": self.caller.name, "time": now()}

    def put(self, record: RecordT) -> RecordT:
        self.records[record.id] = record
        self._dirty.add(record.id)
        self._cache.clear()
        return record

    def delete(self, id: str) -> None:
        """Delete a record or a shared node."""
        self.records.pop(id, None)
        self._dirty.add(id)
        self._cache.clear()

    def link(self, edges: Iterable[Edge], shared_nodes: Iterable[Node] = ()) -> None:
        """Add edges that do not follow from a record's fields."""
        self._edges += edges
        self._shared_nodes += shared_nodes

    def add_history(self, entry: Entry, action: str, detail: str = "", reason: str = "") -> None:
        self.put(HistoryEvent(**self.new("change"), rule_id=entry.id, action=action, detail=detail, reason=reason))

    def to_commit(self) -> Commit | None:
        if not (self._dirty or self._edges or self._shared_nodes):
            return None
        changed = [self.records[id] for id in self._dirty if id in self.records]
        links = [link for record in changed for link in record.links()]
        shared = [*self._shared_nodes, *(link.shared for link in links if link.shared)]
        replaced = (self._before.records[id] for id in self._dirty if id in self._before.records)
        head = self.nodes.get(_HEAD)
        return Commit(
            ORGANISATION,
            nodes=[
                Node(_HEAD, "KnowledgeHead", {}),
                *(node for node in reversed(shared) if node.id not in self.nodes),
                *(Node(record.id, record.label, record.properties()) for record in changed),
            ],
            edges=[*(link.edge for link in links), *self._edges],
            delete_nodes=[id for id in self._dirty if id not in self.records],
            delete_edges=[link.edge for record in replaced for link in record.links()],
            expect={_HEAD: head.version if head else 0},
        )


class KnowledgeRepository(FeedFollower):
    consistent = True

    def __init__(self, store: GraphStore) -> None:
        super().__init__(store, ORGANISATION)
        self._knowledge = Knowledge({}, {})
        self._pending: NodeChanges = {}
        self._writing = asyncio.Lock()

    async def read(self) -> Knowledge:
        """Return a snapshot with every commit so far. Raises Unavailable."""
        await self.catch_up()
        if self._pending:
            self._knowledge, self._pending = self._knowledge.with_changes(self._pending), {}
        return self._knowledge

    async def write(self, call: Call, change: Callable[[UnitOfWork], ReplyT]) -> ReplyT:
        """Commit what `change` does to a unit of work, once for the call's key. After a lost race it runs again."""

        async def prepare() -> tuple[Commit | None, ReplyT]:
            uow = UnitOfWork(await self.read(), call)
            reply = change(uow)
            return uow.to_commit(), reply

        async with self._writing:
            return await write_once(self.store, call, prepare)

    async def product_edges(self, knowledge: Knowledge) -> list[Edge]:
        """Return the relationships between the products of a snapshot."""
        products = knowledge.products()
        edges = await self.store.edges(list(products), "out", records.PRODUCT_RELATIONSHIPS)
        return [edge for edge in edges if edge.target in products]

    def follows(self, node_id: str) -> bool:
        return not node_id.startswith(RECEIPT_PREFIX)

    async def apply(self, changes: NodeChanges) -> None:
        self._pending |= changes

    async def reset(self) -> None:
        self._knowledge, self._pending = Knowledge({}, {}), {}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _with_declarations(knowledge: Knowledge, project_id: str) -> Knowledge:
    declarations = knowledge.declarations(project_id)
    declared = {each.rule_id: each.applied_to(knowledge.get(Rule, each.rule_id)) for each in declarations}
    return Knowledge(knowledge.nodes, knowledge.records | declared) if declared else knowledge


def _oldest_first(knowledge: Knowledge, kind: type[RecordT]) -> list[RecordT]:
    found = (each for each in knowledge.records.values() if isinstance(each, kind))
    return sorted(found, key=lambda each: (each.time, each.id))
