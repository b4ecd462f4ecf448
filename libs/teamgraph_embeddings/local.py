"""An embedder that runs on this machine, from a folder or from the hub."""

import asyncio
import contextlib
import math
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from teamgraph_core.errors import Unavailable
from teamgraph_embeddings import hub
from teamgraph_embeddings.calibration import Calibrator
from teamgraph_embeddings.layout import find_weights
from teamgraph_embeddings.loading import BackgroundLoader, in_daemon_thread
from teamgraph_embeddings.port import Calibration, Vectors
from teamgraph_embeddings.settings import EmbedderChoice

_QUERY_THREADS = 2
_THREADS_PER_QUERY = 2
_NICENESS = 10
_MAX_QUERY_CHARS = 8000


class LocalModel(Protocol):
    batch_size: int
    query_prefix: str
    document_prefix: str

    def encode(self, text: str) -> Vectors: ...


class _Models(NamedTuple):
    queries: LocalModel
    documents: LocalModel


class LocalEmbedder:
    def __init__(self, choice: EmbedderChoice) -> None:
        self.model = choice.space
        self.batch_size = 1
        self._choice = choice
        self._queries = ThreadPoolExecutor(_QUERY_THREADS, "embed-query")
        self._documents = ThreadPoolExecutor(choice.settings.embedder_threads, "embed", _lower_priority)
        self._loader = BackgroundLoader(choice.source, self._load)
        self._calibrator = Calibrator(choice.source, self._embed_queries, self.embed_documents)
        self.for_files = self
        self._calibrator.start()

    async def ready(self) -> None:
        await self._loader.result()

    async def embed_documents(self, texts: Sequence[str]) -> Vectors:
        model = (await self._loader.result()).documents
        texts = [model.document_prefix + text for text in texts]
        share = math.ceil(len(texts) / self._choice.settings.embedder_threads)
        shares = [texts[start : start + share] for start in range(0, len(texts), share)]
        return np.concatenate(await asyncio.gather(*(self._encode(self._documents, model, part) for part in shares)))

    async def embed_query(self, text: str, timeout_s: float) -> Vectors:
        try:
            async with asyncio.timeout(timeout_s):
                model = (await self._loader.result()).queries
                vectors = await self._encode(self._queries, model, [model.query_prefix + text[:_MAX_QUERY_CHARS]])
        except TimeoutError:
            state = "is still loading" if self._loader.is_first_attempt else f"took over {timeout_s:.1f} s"
            raise Unavailable(f"The model {self._choice.source} {state}.") from None
        return vectors.reshape(-1)

    async def calibration(self, timeout_s: float) -> Calibration:
        return await self._calibrator.result(timeout_s)

    async def close(self) -> None:
        await self._calibrator.close()
        await self._loader.close()
        for pool in (self._queries, self._documents):
            pool.shutdown(wait=False, cancel_futures=True)

    async def _embed_queries(self, texts: Sequence[str]) -> Vectors:
        """Embed queries that nobody waits for, at low priority."""
        model = (await self._loader.result()).documents
        return await self._encode(self._documents, model, [model.query_prefix + text for text in texts])

    async def _folder(self) -> Path:
        source = self._choice.source
        return await in_daemon_thread(lambda: hub.fetch(source)) if self._choice.kind == "hub" else Path(source)

    async def _load(self) -> _Models:
        models = await asyncio.to_thread(self._open, await self._folder())
        self.batch_size = models.documents.batch_size
        return models

    def _open(self, folder: Path) -> _Models:
        # Imported here, off the event loop and after the service has started.
        from teamgraph_embeddings.onnx import OnnxModel
        from teamgraph_embeddings.static import StaticModel

        weights = find_weights(folder)
        if weights.suffix == ".onnx":
            onnx = OnnxModel(folder, weights, self._choice.settings, min(_THREADS_PER_QUERY, os.cpu_count() or 1))
            models = _Models(onnx, onnx.for_background())
        else:
            static = StaticModel(folder, weights)
            models = _Models(static, static)
        models.queries.encode("A model that loads but cannot run fails here.")
        return models

    async def _encode(self, pool: ThreadPoolExecutor, model: LocalModel, texts: Sequence[str]) -> Vectors:
        try:
            return await asyncio.wrap_future(pool.submit(lambda: np.stack([model.encode(text) for text in texts])))
        except Exception as error:  # The tokenizer and ONNX Runtime both raise plain exceptions.
            raise Unavailable(f"The model {self._choice.source} failed: {error}") from error


def _lower_priority() -> None:
    # Only on Linux does a thread have a priority of its own.
    if sys.platform == "linux":
        with contextlib.suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
