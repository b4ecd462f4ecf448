import asyncio
import json

import numpy as np
import pytest

from teamgraph_core.errors import Unavailable
from teamgraph_core.local.locks import locked
from teamgraph_embeddings import hub
from teamgraph_embeddings.embedder import open_embedder
from teamgraph_embeddings.port import each_model
from teamgraph_embeddings.settings import DEFAULT_MODEL
from tests.embeddings.models import TOKENIZER, onnx_model

ENDS = {"type": "BertProcessing", "cls": ["query", 1], "sep": ["passage", 2]}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, with a default model of seven tokens, which is distilled in no time."""
    small = onnx_model(tmp_path / "model")
    (small / "tokenizer.json").write_text(json.dumps(TOKENIZER | {"post_processor": ENDS}))
    monkeypatch.setattr(hub, "fetch", lambda name: small)
    monkeypatch.setenv("TEAMGRAPH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


async def spaces(embedder):
    return [each.model for each in each_model(embedder)]


def embed_file(embedder):
    return embedder.for_files.embed_documents(["invoices round"])


def test_only_the_default_model_leaves_files_to_a_static_one(with_embedder, cache):
    both = [DEFAULT_MODEL, f"{DEFAULT_MODEL}+static1"]
    assert with_embedder(spaces) == with_embedder(spaces, TEAMGRAPH_EMBEDDER=DEFAULT_MODEL) == both
    assert with_embedder(spaces, TEAMGRAPH_EMBEDDER="org/code-model") == ["org/code-model"]


def test_the_distilled_default_model_matches_by_meaning(with_embedder):
    async def nearest(embedder):
        chunks = await embedder.for_files.embed_documents(["resize picture", "invoice payment", "retry connection"])
        queries = [await embedder.for_files.embed_query(query, 60) for query in ("photo", "billing", "network")]
        return [np.argmax(chunks @ query) for query in queries]

    assert with_embedder(nearest) == [0, 1, 2]


def test_embedders_that_start_together_share_one_model_and_later_ones_reuse_it(with_embedder, cache):
    async def together(first):
        async with open_embedder(cache) as second:
            return await asyncio.gather(embed_file(first), embed_file(second))

    first, second = with_embedder(together)
    with locked(cache / "distilled" / "lock", wait_s=0):
        assert first.tolist() == second.tolist() == with_embedder(embed_file).tolist()
    assert len(list(cache.glob("distilled/*/"))) == 1


def test_notes_and_searches_do_not_wait_for_distillation(with_embedder, cache):
    async def meanwhile(embedder):
        with locked(cache / "distilled" / "lock", wait_s=0):
            assert (await embedder.embed_documents(["invoices"])).shape == (1, 8)
            while "still being distilled" not in await refusal(embedder.for_files.embed_query("round", 0.05)):
                pass
            assert "still being distilled" in await refusal(embedder.for_files.calibration(600))
        return await embed_file(embedder)

    assert with_embedder(meanwhile).shape == (1, 8)


async def refusal(call):
    with pytest.raises(Unavailable) as raised:
        await call
    return raised.value.message


def test_what_a_killed_distillation_left_is_replaced(with_embedder, cache):
    expected = with_embedder(embed_file)
    [folder] = cache.glob("distilled/*/")
    (folder / "model.safetensors").write_bytes(b"half a table")
    folder.rename(f"{folder}.draft")
    assert with_embedder(embed_file).tolist() == expected.tolist()


def test_a_cache_that_cannot_be_written_names_the_fix(with_embedder, cache):
    cache.write_text("a file where the folder should be")
    with pytest.raises(Unavailable, match="Set TEAMGRAPH_CACHE"):
        with_embedder(embed_file)
