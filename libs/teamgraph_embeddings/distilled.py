"""The embedder for files: a static model, distilled once on this machine and kept in the cache."""

import asyncio
import contextlib
import importlib
from dataclasses import replace
from pathlib import Path

from teamgraph_core.errors import Unavailable
from teamgraph_core.locks import locked
from teamgraph_embeddings.layout import fingerprint
from teamgraph_embeddings.local import LocalEmbedder
from teamgraph_embeddings.port import Calibration, Vectors
from teamgraph_embeddings.settings import DISTILLED_SUFFIX, Choice

_LOOK_AGAIN_S = 0.2


class DistilledEmbedder(LocalEmbedder):
    def __init__(self, choice: Choice, cache: Path, *, is_urgent: bool = False) -> None:
        self._cache = cache / "distilled"
        self._is_distilling = False
        super().__init__(replace(choice, space=choice.file_space), is_urgent=is_urgent)

    async def embed_query(self, text: str, timeout_s: float) -> Vectors:
        self._refuse_while_distilling()
        return await super().embed_query(text, timeout_s)

    async def calibration(self, timeout_s: float) -> Calibration:
        self._refuse_while_distilling()
        return await super().calibration(timeout_s)

    def _refuse_while_distilling(self) -> None:
        """Spare a search its wait: distillation takes longer than any timeout."""
        if self._is_distilling:
            raise Unavailable(f"The model for files is still being distilled from {self._choice.source}.")

    async def _folder(self) -> Path:
        source = await super()._folder()
        target = self._cache / (await asyncio.to_thread(fingerprint, source) + DISTILLED_SUFFIX)
        try:
            while not target.is_dir():
                self._is_distilling = True
                await self._distil_or_wait(source, target)
        except OSError as error:
            raise Unavailable(
                f"The model for files cannot be written to {self._cache} ({error}). "
                "Set TEAMGRAPH_CACHE to a writable folder."
            ) from error
        finally:
            self._is_distilling = False
        return target

    async def _distil_or_wait(self, source: Path, target: Path) -> None:
        """Distil the model, or wait a moment if another process is doing so."""
        with contextlib.suppress(TimeoutError), locked(self._cache / "lock", wait_s=0):
            if not target.is_dir():
                # Imported here, off the event loop, like the libraries of the other models.
                distillation = await asyncio.to_thread(importlib.import_module, "teamgraph_embeddings.distillation")
                await distillation.distil(source, target, self._choice.settings.embedder_threads)
            return
        await asyncio.sleep(_LOOK_AGAIN_S)
