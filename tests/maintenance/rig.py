"""Running a cycle, and reaching the graph behind the services' backs."""

import asyncio
import contextlib
import os
import sqlite3
import threading
from dataclasses import replace
from unittest import mock

from teamgraph_memory.store import open_store
from teamgraph_memory.store.port import Commit
from tests.support.neo4j import Neo4j
from tests.support.provider import Provider
from tests.support.waiting import eventually


def finished(api, number):
    def look():
        cycle = api.maintenance_report(number=number)["cycle"]
        return cycle["state"] == "finished" and cycle

    return eventually(look, 200)


def run_cycle(api):
    return finished(api, api.maintenance_run()["number"])


def by_step(cycle, key):
    return {step["name"]: step[key] for step in cycle["steps"] if step[key]}


class Graph:
    """A partition of a running deployment's store, by default the project's."""

    def __init__(self, project, partition=None):
        self._project = project
        self._partition = partition or project.id
        self._settings = project.deployment.settings

    def one(self, label, **where):
        [node] = self.find(label, **where)
        return node

    def find(self, label, **where):
        return self._ask(lambda store: store.find(self._partition, label, where))

    def edges(self, node, type):
        return self._ask(lambda store: store.edges([node.id], "out", [type]))

    def vector(self, node):
        return self._ask(lambda store: store.vectors([node.id])).get(node.id)

    def revision(self):
        return self._ask(lambda store: store.changes(self._partition, None)).cursor

    def commit(self, **change):
        self._ask(lambda store: store.commit(Commit(self._partition, **change)))

    def edit(self, node, **props):
        self.commit(nodes=[replace(node, props={**node.props, **props})])

    def lose_vector(self, node):
        self._unannounced(node, "DELETE FROM vectors WHERE node = :id", "MATCH (v:_Vector {node: $id}) DELETE v")

    def lose_node(self, node):
        self._unannounced(node, "DELETE FROM nodes WHERE id = :id", "MATCH (n:_Node {id: $id}) DETACH DELETE n")

    def garble(self, node):
        sql = "UPDATE nodes SET props = json_set(props, '$.text', 'garbled') WHERE id = :id"
        self._unannounced(node, sql, "MATCH (n:_Node {id: $id}) SET n.text = 'garbled'")

    def _unannounced(self, node, sql, cypher):
        """As a person at the database's console would: the change feed does not hear of it."""
        if "NEO4J_URI" in self._settings:
            Neo4j(*(self._settings[f"NEO4J_{name}"] for name in ("URI", "USER", "PASSWORD"))).query(cypher, id=node.id)
        else:
            with (
                contextlib.closing(sqlite3.connect(self._project.deployment.home / "store" / "graph.sqlite3")) as db,
                db,
            ):
                db.execute(sql, {"id": node.id})

    def _ask(self, question):
        async def ask():
            async with self._project.deployment.bus() as bus, open_store(await bus.deployment_id()) as store:
                return await question(store)

        with mock.patch.dict(os.environ, self._settings):
            return asyncio.run(ask())


class Origin(Provider):
    """Serves a project's repository over git's plain HTTP protocol, and makes that the project's only source."""

    def __init__(self, project):
        super().__init__()
        self._project = project
        self.is_up = True
        self.was_asked, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()

    def register(self):
        self._project.owner.project_register(
            id=self._project.id,
            name="shop",
            git_url=f"{self.url}/shop.git",
            path=str(self._project.root / "gone"),
            move=True,
        )

    def answer(self, path, headers, body):
        is_up = self.is_up
        self.was_asked.set()
        self.may_answer.wait()
        if not is_up:
            return 503, b""
        self._project.git("update-server-info")
        file = self._project.root / ".git" / path.partition("?")[0].removeprefix("/shop.git/")
        return (200, file.read_bytes()) if file.is_file() else (404, b"")
