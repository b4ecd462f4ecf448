"""Opens the embedder that the environment selects."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from teamgraph_embeddings.distilled import DistilledEmbedder
from teamgraph_embeddings.local import LocalEmbedder
from teamgraph_embeddings.port import Embedder
from teamgraph_embeddings.settings import choose
from teamgraph_embeddings.voyage import VoyageEmbedder


@asynccontextmanager
async def open_embedder(cache: Path) -> AsyncIterator[Embedder | None]:
    """Yield at once, and None for `none`. The model loads in the background. Raises Invalid on bad settings.

    A distilled model is kept in `cache`.
    """
    choice = choose()
    if choice.kind == "none":
        yield None
        return
    embedder = VoyageEmbedder(choice) if choice.kind == "voyage" else LocalEmbedder(choice)
    async with AsyncExitStack() as opened:
        opened.push_async_callback(embedder.close)
        if isinstance(embedder, LocalEmbedder) and choice.file_space != choice.space:
            embedder.for_files = DistilledEmbedder(choice, cache)
            opened.push_async_callback(embedder.for_files.close)
        yield embedder
