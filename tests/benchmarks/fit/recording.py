"""What a real stack stored for each corpus, kept on disk, so that a refit need not index it all again."""

import asyncio
import pickle
from contextlib import contextmanager
from dataclasses import dataclass

from teamgraph_memory.index.contents import Update
from teamgraph_memory.store.binding import Binding
from teamgraph_memory.store.sqlite.store import SqliteStore
from teamgraph_runtime.settings import cache_folder
from tests.benchmarks.corpora import Question
from tests.support.deployment import Deployment
from tests.support.scratch import scratch_folder

_NODES_AN_UPDATE = 2000


@dataclass(frozen=True)
class Step:
    updates: list[Update]
    """What changed in the store since the step before."""
    questions: list[Question]


def recorded(name, fill):
    """Return a corpus's steps. `fill(deployment)` yields a project and its questions each time that it has changed."""
    file = cache_folder() / "fit" / f"{name}.pickle"
    if not file.exists():
        with _deployment() as deployment:
            steps = list(_record(deployment, fill))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(steps))
    return pickle.loads(file.read_bytes())


@contextmanager
def _deployment():
    services, settings = ("gateway", "broker", "memory", "ingestion"), {"TEAMGRAPH_EMBEDDER": "none"}
    with scratch_folder() as folder, Deployment(folder, *services, settings=settings) as deployment:
        yield deployment


def _record(deployment, fill):
    cursor = None
    for project, questions in fill(deployment):
        updates, cursor = asyncio.run(_changes(deployment, project.id, cursor))
        yield Step(updates, questions)


async def _changes(deployment, partition, cursor):
    async with deployment.bus() as bus:
        store = SqliteStore(deployment.home / "store" / "graph.sqlite3", Binding(await bus.deployment_id()))
    updates = []
    while True:
        changes = await store.changes(partition, cursor, limit=_NODES_AN_UPDATE)
        ids, cursor = list(dict.fromkeys([*changes.deleted, *changes.changed])), changes.cursor
        nodes = await store.get(ids)
        deleted = [node_id for node_id in ids if node_id not in nodes]
        updates.append(Update(list(nodes.values()), deleted, await store.edges(list(nodes)), {}))
        if not changes.more:
            await store.close()
            return updates, cursor
