"""The interface that every embedding model implements."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]

# A model that hardly tells answers from other texts must not have its noise magnified.
_MIN_GAP = 0.1


class Calibration(NamedTuple):
    """The typical cosine that a model gives a query and an unrelated text, and a query and a text that answers it."""

    unrelated: float
    related: float

    def scale(self, cosines: ArrayLike) -> Vectors:
        """Map cosines linearly, so that `unrelated` becomes 0 and `related` 1. The results are not clipped."""
        return (np.asarray(cosines, np.float32) - self.unrelated) / max(self.related - self.unrelated, _MIN_GAP)


class Embedder(Protocol):
    """Vectors have length 1, or 0 for a text in which the model knows no word.

    A failure is an `Unavailable`, or a `Busy` for a provider's rate limit. Its message names the cause and the fix.
    """

    model: str
    """Names the vector space. Vectors under different names must never be compared."""

    @property
    def for_files(self) -> "Embedder":
        """The embedder for chunks of code and documents: this one, when one model serves everything."""

    @property
    def batch_size(self) -> int:
        """How many documents to pass at once: about a second's work."""

    async def ready(self) -> None:
        """Wait until the model is loaded. Raises while loading fails; it is retried in the background."""

    async def embed_documents(self, texts: Sequence[str]) -> Vectors:
        """Return one row for each text, computed at low priority."""

    async def embed_query(self, text: str, timeout_s: float) -> Vectors:
        """Return one vector. Returns or raises within the timeout."""

    async def calibration(self, timeout_s: float) -> Calibration:
        """Return the model's typical cosines, measured once in a process. Returns or raises within the timeout."""


def each_model(embedder: Embedder) -> list[Embedder]:
    """List the embedder, and its embedder for files if that is another."""
    return [embedder] if embedder.for_files is embedder else [embedder, embedder.for_files]


def normalize(rows: ArrayLike) -> Vectors:
    """Scale each row to length 1. Raises ValueError on anything but finite numbers."""
    vectors = np.asarray(rows, dtype=np.float32)
    if not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("the model returned an empty vector or one that is not all numbers")
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)
