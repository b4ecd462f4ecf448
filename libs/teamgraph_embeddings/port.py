"""Text in, vectors out, whatever the model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    """Vectors have length 1, or 0 for a text in which the model knows no word.

    A failure is an `Unavailable`, or a `Busy` for a provider's rate limit. Its message names the cause and the fix.
    """

    model: str
    """Names the vector space. Vectors under different names must never be compared."""

    @property
    def batch_size(self) -> int:
        """How many documents to pass at once: about a second's work."""

    async def ready(self) -> None:
        """Wait until the model is loaded. Raises while loading fails; it is retried in the background."""

    async def embed_documents(self, texts: Sequence[str]) -> Vectors:
        """One row a text, computed at low priority."""

    async def embed_query(self, text: str, timeout_s: float) -> Vectors:
        """One vector. Returns or raises within the timeout."""


def unit(rows: ArrayLike) -> Vectors:
    """Scale each row to length 1. Raises ValueError on anything but finite numbers."""
    vectors = np.asarray(rows, dtype=np.float32)
    if not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("the model returned an empty vector or one that is not all numbers")
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)
