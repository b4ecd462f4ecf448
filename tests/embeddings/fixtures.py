import asyncio
import os

import pytest

from teamgraph_embeddings.embedder import open_embedder
from teamgraph_runtime.settings import cache_folder


@pytest.fixture
def with_embedder(monkeypatch):
    """Run an async function on the embedder that the given variables select."""
    for name in [*(name for name in os.environ if name.startswith("TEAMGRAPH_EMBEDDER")), "VOYAGE_API_KEY"]:
        monkeypatch.delenv(name, raising=False)

    def run(use, **variables):
        async def opened():
            async with open_embedder(cache_folder()) as embedder:
                return await use(embedder)

        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(value))
            return asyncio.run(opened())

    return run
