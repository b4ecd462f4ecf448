"""All of the organisation's knowledge, held in memory and kept current from the store's change feed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from teamgraph_contracts.models import Model, suggest
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_memory.knowledge import receipts
from teamgraph_memory.knowledge.records import PRODUCT, Change, Entry, OnRule, Record, Rule, from_node
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import (
    ORGANISATION,
    Commit,
    Cursor,
    CursorExpired,
    Edge,
    GraphStore,
    Node,
    PreconditionFailed,
)
from teamgraph_runtime.routes import Call

RecordT = TypeVar("RecordT", bound=Record)
OnRuleT = TypeVar("OnRuleT", bound=OnRule)
ReplyT = TypeVar("ReplyT", bound=Model)
KeyT = TypeVar("KeyT", bound=Hashable)
DerivedT = TypeVar("DerivedT")

_HEAD = "knowledge-head"
"""Every write puts this node and expects its version. So writes are serial, whichever replicas make them."""


class Knowledge:
    """The records as of one revision. It never changes, so it may be kept across an `await`."""

    def __init__(self, nodes: dict[str, Node], records: dict[str, Record]) -> None:
        self.nodes = nodes
        """Those that are not records."""
        self.records = records
        self._derived: dict[Hashable, Any] = {}

    def derived(self, derive: Callable[["Knowledge", KeyT], DerivedT], key: KeyT) -> DerivedT:
        """`derive(self, key)`, worked out once for each revision, so that a hook does not wait for every record."""
        if (derive, key) not in self._derived:
            self._derived[derive, key] = derive(self, key)
        return cast(DerivedT, self._derived[derive, key])

    def all(self, kind: type[RecordT]) -> list[RecordT]:
        """Oldest first."""
        return self.derived(_oldest_first, kind)

    def rules(self) -> list[Rule]:
        """Those in force."""
        return [rule for rule in self.all(Rule) if rule.is_active]

    def entries(self) -> list[Entry]:
        """The decisions, constraints and rules in force."""
        return [entry for entry in self.all(Entry) if entry.is_active]

    def by_rule(self, kind: type[OnRuleT]) -> defaultdict[str, list[OnRuleT]]:
        grouped = defaultdict(list)
        for record in self.all(kind):
            grouped[record.rule_id].append(record)
        return grouped

    def products(self) -> dict[str, str]:
        """Names by id."""
        return {id: node.props["name"] for id, node in self.nodes.items() if node.label == PRODUCT}

    def get(self, kind: type[RecordT], id: str) -> RecordT:
        """Raises NotFound or Invalid."""
        record = self.records.get(id)
        if isinstance(record, kind):
            return record
        wanted = "rule, decision or constraint" if kind is Entry else kind.__name__.lower()
        if record:
            raise Invalid(f"{id} is a {record.label}, and this needs the id of a {wanted}.")
        close = suggest(id, (each.id for each in self.all(kind)))
        where = " knowledge_query and `teamgraph rules list` give ids." if issubclass(kind, Entry) else ""
        raise NotFound(f"There is no {wanted} with the id {id[:80]!r}.{close}{where}")

    def rule_in_force(self, id: str) -> Rule:
        rule = self.get(Rule, id)
        if not rule.is_active:
            successor = f" Use {rule.superseded_by}." if rule.superseded_by else ""
            raise Invalid(f"The rule {id} is {rule.status}.{successor}")
        return rule

    def after(self, changed: dict[str, Node | None]) -> "Knowledge":
        nodes, records = dict(self.nodes), dict(self.records)
        for id, node in changed.items():
            nodes.pop(id, None)
            records.pop(id, None)
            if node and (record := from_node(node)):
                records[id] = record
            elif node:
                nodes[id] = node
        return Knowledge(nodes, records)


class Draft(Knowledge):
    """A write in the making. It reads what it has put."""

    def __init__(self, before: Knowledge, call: Call) -> None:
        super().__init__(before.nodes, dict(before.records))
        self.caller = call.caller
        self._before = before
        self._seed = _seed(call)
        self._ids = 0
        self._changed: set[str] = set()
        self._named: list[Node] = []
        self._edges: list[Edge] = []

    def new(self, prefix: str) -> dict[str, Any]:
        """The id, author and time of a new record."""
        self._ids += 1
        return {"id": f"{prefix}-{digest(f'{self._seed}/{self._ids}')[:10]}", "author": self.caller.name, "time": now()}

    def put(self, record: RecordT) -> RecordT:
        self.records[record.id] = record
        self._touch(record.id)
        return record

    def delete(self, record: Record) -> None:
        del self.records[record.id]
        self._touch(record.id)

    def delete_named(self, id: str) -> None:
        """Delete a node that is only a name."""
        self._touch(id)

    def link(self, edges: Iterable[Edge], named: Iterable[Node] = ()) -> None:
        """Add edges that follow from no record."""
        self._edges += edges
        self._named += named

    def note(self, entry: Entry, action: str, detail: str = "", reason: str = "") -> None:
        """Add to an entry's history."""
        self.put(Change(**self.new("change"), rule_id=entry.id, action=action, detail=detail, reason=reason))

    def commit(self, receipt: Node) -> Commit | None:
        """None if nothing would change."""
        if not (self._changed or self._edges or self._named):
            return None
        records = [self.records[id] for id in self._changed if id in self.records]
        links = [link for record in records for link in record.links()]
        named = [*self._named, *(link.named for link in links if link.named)]
        earlier = (self._before.records[id] for id in self._changed if id in self._before.records)
        head = self.nodes.get(_HEAD)
        return Commit(
            ORGANISATION,
            nodes=[
                Node(_HEAD, "KnowledgeHead", {}),
                receipt,
                *(node for node in reversed(named) if node.id not in self.nodes),
                *(Node(record.id, record.label, record.properties()) for record in records),
            ],
            edges=[*(link.edge for link in links), *self._edges],
            delete_nodes=[id for id in self._changed if id not in self.records],
            delete_edges=[link.edge for record in earlier for link in record.links()],
            expect={_HEAD: head.version if head else 0, receipt.id: 0},
        )

    def _touch(self, id: str) -> None:
        self._changed.add(id)
        self._derived.clear()


class Library:
    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self._knowledge = Knowledge({}, {})
        self._cursor: Cursor | None = None
        self._reading = asyncio.Lock()
        self._writing = asyncio.Lock()

    async def read(self) -> Knowledge:
        """With every commit so far. Raises Unavailable."""
        async with self._reading:
            while True:
                try:
                    return await self._catch_up()
                except CursorExpired:
                    self._knowledge, self._cursor = Knowledge({}, {}), None

    async def write(self, call: Call, decide: Callable[[Draft], ReplyT]) -> ReplyT:
        """Decide and commit atomically, once for each key. A retry gets the first reply. `decide` may run again."""
        receipt_id = receipts.ID_PREFIX + _seed(call)
        async with self._writing:
            while not (done := await self._store.get([receipt_id])):
                draft = Draft(await self.read(), call)
                reply = decide(draft)
                with suppress(PreconditionFailed):
                    if commit := draft.commit(receipts.receipt(receipt_id, reply)):
                        await self._store.commit(commit)
                    return reply
        return cast(ReplyT, call.operation.reply.model_validate_json(done[receipt_id].props["reply"]))

    async def _catch_up(self) -> Knowledge:
        changed: dict[str, Node | None] = {}
        cursor = self._cursor
        # A node that is fetched may be newer than its page. Only an empty page proves that all are of one revision.
        while True:
            page = await self._store.changes(ORGANISATION, cursor)
            cursor = page.cursor
            if not (page.changed or page.deleted or page.more):
                break
            ids = [id for id in (*page.changed, *page.deleted) if not id.startswith(receipts.ID_PREFIX)]
            changed |= dict.fromkeys(ids) | await self._store.get(ids)
        if changed:
            self._knowledge = self._knowledge.after(changed)
        self._cursor = cursor
        return self._knowledge


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _oldest_first(knowledge: Knowledge, kind: type[RecordT]) -> list[RecordT]:
    found = (each for each in knowledge.records.values() if isinstance(each, kind))
    return sorted(found, key=lambda each: (each.time, each.id))


def _seed(call: Call) -> str:
    return digest(f"{call.caller.project}/{call.operation.name}/{call.key}")
