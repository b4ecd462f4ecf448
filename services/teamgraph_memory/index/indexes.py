"""A replica's indexes, one for each partition, in a folder that no other replica uses."""

import asyncio
import itertools
import logging
import shutil
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from teamgraph_core.local.locks import locked
from teamgraph_memory.index.contents import IndexContents
from teamgraph_memory.index.documents import EmbeddingModels
from teamgraph_memory.index.partition import PartitionIndex
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Commit, GraphStore
from teamgraph_runtime.tasks import cancel

T = TypeVar("T")

log = logging.getLogger(__name__)


class Indexes:
    def __init__(self, store: GraphStore, folder: Path, models: EmbeddingModels) -> None:
        self._store = store
        self._folder = folder
        self.models = models
        self._partitions: dict[str, PartitionIndex] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._behind: set[str] = set()
        self.fell_behind = asyncio.Event()
        self.progressed = asyncio.Event()
        """Set, and replaced, each time that announced commits have been read."""
        self.write_problems: dict[str, str] = {}
        """Why a partition's last checkpoint failed. Search goes on from memory."""

    async def current(self, partition: str, *, rebuild: bool = False) -> IndexContents:
        """Return a partition's index with every commit acknowledged so far. Raises Unavailable."""
        if partition not in self._partitions:
            folder = self._folder / digest(partition)
            self._partitions[partition] = PartitionIndex(self._store, partition, folder, self.models)
        return await self._shielded(self._partitions[partition].current(rebuild=rebuild))

    def loaded(self) -> dict[str, IndexContents]:
        """Return each loaded index as it was last read, without catching up."""
        return {name: index.contents for name, index in self._partitions.items() if index.contents}

    def apply_own_commit(self, commit: Commit, revision: int) -> None:
        """Start indexing a commit that this replica made. The next caller of `current` waits for it."""
        if index := self._partitions.get(commit.partition):
            self._start(index.apply_own_commit(commit, revision))

    def note_commit(self, partition: str) -> None:
        self._behind.add(partition)
        self.fell_behind.set()

    async def follow(self, *, everything: bool) -> None:
        """Catch up with the partitions that announced a commit, or with `everything`, all. Raises Unavailable."""
        behind, self._behind = self._behind, set()
        self.fell_behind.clear()
        if everything:
            behind |= {*await self._store.partitions(), *self._partitions}
        for partition in behind:
            await self.current(partition)
        if everything:
            self._delete_unused_folders()
        self.progressed.set()
        self.progressed = asyncio.Event()

    async def checkpoint(self, *, everything: bool = False) -> None:
        for index in list(self._partitions.values()):
            if everything or index.checkpoint_due:
                try:
                    await self._shielded(index.checkpoint())
                    self.write_problems.pop(index.partition, None)
                except OSError as error:
                    log.warning("Could not write the search index of %s: %s", index.partition, error)
                    problem = f"The search index cannot be written to {self._folder}: {error}"
                    self.write_problems[index.partition] = problem

    def _delete_unused_folders(self) -> None:
        """Delete the folders of partitions that were dropped while this replica was down."""
        known = {digest(name) for name in self._partitions}
        for folder in self._folder.glob("*/"):
            if folder.name not in known:
                shutil.rmtree(folder, ignore_errors=True)

    async def close(self) -> None:
        await self.checkpoint(everything=True)
        await cancel(*self._tasks)

    async def _shielded(self, work: Coroutine[Any, Any, T]) -> T:
        """Finish a rebuild or a write even if the caller is cancelled, since the next would only start it again."""
        return await asyncio.shield(self._start(work))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


@asynccontextmanager
async def open_indexes(store: GraphStore, root: Path, models: EmbeddingModels) -> AsyncIterator[Indexes]:
    """Open the indexes in the first numbered folder that no other replica on this machine has locked."""
    async with AsyncExitStack() as stack:
        for number in itertools.count():
            with suppress(TimeoutError):
                stack.enter_context(locked(root / f"{number}.lock", wait_s=0))
                break
        indexes = Indexes(store, root / str(number), models)
        stack.push_async_callback(indexes.close)
        yield indexes
