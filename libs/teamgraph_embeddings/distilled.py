"""The embedder for files: a static model, distilled once on this machine and kept in the cache."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE
from dataclasses import replace
from pathlib import Path

from teamgraph_core.errors import Unavailable
from teamgraph_embeddings.layout import fingerprint
from teamgraph_embeddings.local import LocalEmbedder
from teamgraph_embeddings.port import Calibration, Vectors
from teamgraph_embeddings.settings import DISTILLED_SUFFIX, EmbedderChoice


class DistilledEmbedder(LocalEmbedder):
    def __init__(self, choice: EmbedderChoice, cache: Path) -> None:
        self._cache = cache / "distilled"
        self._is_distilling = False
        super().__init__(replace(choice, space=choice.file_space))

    async def embed_query(self, text: str, timeout_s: float) -> Vectors:
        self._raise_while_distilling()
        return await super().embed_query(text, timeout_s)

    async def calibration(self, timeout_s: float) -> Calibration:
        self._raise_while_distilling()
        return await super().calibration(timeout_s)

    def _raise_while_distilling(self) -> None:
        """Spare a search its wait: distillation takes longer than any timeout."""
        if self._is_distilling:
            raise Unavailable(f"The model for files is still being distilled from {self._choice.source}.")

    async def _folder(self) -> Path:
        source = await super()._folder()
        target = self._cache / (await asyncio.to_thread(fingerprint, source) + DISTILLED_SUFFIX)
        if not target.is_dir():
            self._is_distilling = True
            try:
                await _run_distillation(source, target, self._choice.settings.embedder_threads)
            finally:
                self._is_distilling = False
        return target


async def _run_distillation(source: Path, target: Path, threads: int) -> None:
    """Run the distillation program, and stop it if this call is cancelled. Raises Unavailable."""
    # With -P, nothing is imported from the working folder, which may be a user's repository.
    command = [sys.executable, "-P", "-m", "teamgraph_embeddings.distillation", str(source), str(target), str(threads)]
    process = await asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE)
    try:
        _, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        raise Unavailable(f"The model for files could not be distilled: {cause}")
