import asyncio
import hashlib
from contextlib import AsyncExitStack
from unittest.mock import AsyncMock

import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.code import CodeExplore
from teamgraph_contracts.operations.indexing import CodeApply, FileVersion
from teamgraph_ingestion.parsing.parse import parse_file
from teamgraph_memory.code.changes import apply_batch
from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.links import link_pending
from teamgraph_memory.explore.answers import explore, related_files
from teamgraph_memory.history.log import CommitLog
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.store import open_store

CALLER = Caller(kind="agent", name="dev", project="shop")


class LocalGraph:
    """A project's code graph on SQLite, in this process and without a search index."""

    def __init__(self, run, store):
        self.run = run
        self.store = store
        self.code = ProjectCode(store, CALLER.project)
        self.log = CommitLog(store, CALLER.project)

    def index(self, files, checkout=""):
        versions = [
            FileVersion(hash=hashlib.sha256(text.encode()).hexdigest(), parsed=parse_file(path, text))
            for path, text in files.items()
        ]
        batch = CodeApply(overlay=bool(checkout), received=1, files=versions, removed=[])
        throttle = Throttle(AsyncMock())
        self.run(apply_batch(self.code, throttle, batch, checkout))
        assert self.run(link_pending(self.code, throttle, budget_s=60))
        return self

    def code_explore(self, read_paths=("**",), **arguments):
        view = self.code.view("").within(read_paths)
        return self.run(explore(self.store, view, self.log, CALLER, CodeExplore(**arguments))).to_wire()

    def related_files(self, path, checkout=""):
        return self.run(related_files(self.store, self.code.view(checkout), self.log, CALLER, path, limit=5)).to_wire()


@pytest.fixture
def indexed(on_sqlite):
    """A function that indexes files, given by path, and returns their graph."""
    with asyncio.Runner() as runner:
        opened = AsyncExitStack()
        yield LocalGraph(runner.run, runner.run(opened.enter_async_context(open_store(on_sqlite)))).index
        runner.run(opened.aclose())
