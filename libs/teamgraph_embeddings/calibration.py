"""Measures what a model's cosines mean, since each model has a range of its own."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from teamgraph_core.errors import Unavailable
from teamgraph_embeddings.calibration_pairs import PAIRS
from teamgraph_embeddings.loading import BackgroundLoader
from teamgraph_embeddings.port import Calibration, Vectors

Embed = Callable[[Sequence[str]], Awaitable[Vectors]]


class Calibrator:
    """Measures one model once, in the background, with retries."""

    def __init__(self, name: str, embed_queries: Embed, embed_documents: Embed) -> None:
        self._name = name
        self._embed_queries = embed_queries
        self._embed_documents = embed_documents
        self._loader: BackgroundLoader[Calibration] | None = None

    def start(self) -> BackgroundLoader[Calibration]:
        """Begin the measurement, unless it has begun."""
        if self._loader is None:
            self._loader = BackgroundLoader(self._name, self._measure)
        return self._loader

    async def result(self, timeout_s: float) -> Calibration:
        """Wait for the measurement, which goes on after a timeout. Raises Unavailable."""
        try:
            async with asyncio.timeout(timeout_s):
                return await self.start().result()
        except TimeoutError:
            raise Unavailable(f"The model {self._name} is still being calibrated.") from None

    async def close(self) -> None:
        if self._loader is not None:
            await self._loader.close()

    async def _measure(self) -> Calibration:
        queries, answers = zip(*PAIRS, strict=True)
        cosines = await self._embed_queries(queries) @ (await self._embed_documents(answers)).T
        is_answer = np.eye(len(PAIRS), dtype=np.bool_)
        return Calibration(float(np.median(cosines[~is_answer])), float(np.median(cosines[is_answer])))
