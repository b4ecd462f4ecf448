from uuid import uuid4

import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.knowledge import KNOWLEDGE_INGEST, Ingest
from teamgraph_contracts.operations.projects import Project
from teamgraph_memory.code.view import CodeView, Layer
from teamgraph_memory.knowledge.capture.feedback import record_feedback
from teamgraph_memory.knowledge.model.records import Rule
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import Origin
from teamgraph_memory.store.port import Node
from teamgraph_runtime.routes import Call


class Team:
    """One project's knowledge, kept in a snapshot with no store behind it."""

    def __init__(self):
        self.project = Project(id="shop-1", name="shop")
        self.origin = Origin(self.project, [self.project])
        self.code = CodeView(self.project.id, Layer(), Layer())
        self.knowledge = Knowledge({}, {})

    def write(self, change, *arguments, by="dev"):
        """Run `change(uow, *arguments)`, and apply its commit."""
        caller = Caller(kind="person" if by.startswith("@") else "agent", name=by, project=self.project.id)
        uow = UnitOfWork(self.knowledge, Call(KNOWLEDGE_INGEST, caller, uuid4().hex))
        reply = change(uow, *arguments)
        if commit := uow.to_commit():
            stored = {
                node.id: Node(node.id, node.label, {k: v for k, v in node.props.items() if v is not None})
                for node in commit.nodes
            }
            self.knowledge = self.knowledge.with_changes(dict.fromkeys(commit.delete_nodes) | stored)
        return reply

    def tell(self, title, *, by="dev", amends=None, products=(), platforms=(), **rule):
        """Give feedback that holds one rule."""
        request = Ingest(
            source="Dana",
            role="founder",
            feedback=f"Please: {title}",
            products=products,
            platforms=platforms,
            amends=amends,
            rules=[{"title": title, "type": "design", **rule}],
        )
        return self.write(record_feedback, self.origin, self.code, request, {title: {}}, by=by)

    def add_rule(self, title, *, times=1, **details):
        return [self.tell(title, **details) for _ in range(times)][-1].rule_ids[0]

    def rule(self, id):
        return self.knowledge.get(Rule, id)


@pytest.fixture
def team():
    return Team()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def on_sqlite(tmp_path, monkeypatch):
    """Configure a store, and return the id of a bus that may open it."""
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path))
    monkeypatch.delenv("NEO4J_URI", raising=False)
    return "our-bus"
