import asyncio
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from model2vec import StaticModel
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from teamgraph_core.errors import Invalid, Unavailable
from teamgraph_embeddings import hub
from teamgraph_embeddings.settings import DEFAULT_MODEL
from tests.support.provider import Provider

WORDS = ["[UNK]", "query", "passage", "invoices", "round", "half", "even"]
TABLE = np.random.default_rng(1).standard_normal((len(WORDS), 8)).astype(np.float32)
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {word: row for row, word in enumerate(WORDS)}, "unk_token": "[UNK]"},
}


def onnx_model(folder, configs=None, table=TABLE):
    """A real ONNX model whose output for each token is its row of the table."""
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["batch", "tokens", 8])],
        [numpy_helper.from_array(table, "table")],
    )
    for name, config in {"tokenizer.json": TOKENIZER, **(configs or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(config), encoding="utf-8-sig")
    onnx.save(
        helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx"
    )
    return folder


def rows(text):
    return TABLE[[WORDS.index(word) for word in text.split()]]


def assert_parallel(actual, expected):
    np.testing.assert_allclose(actual, expected / np.linalg.norm(expected), atol=1e-5)


def documents(*texts):
    return lambda embedder: embedder.embed_documents(texts)


async def space(embedder):
    return embedder.model


def test_the_default_model_matches_by_meaning_and_ignores_batch_mates(with_embedder):
    note = "Invoices round half-even"

    async def embed(embedder):
        together = await embedder.embed_documents([note, "The cat sat on the mat", "支付回调 " * 5000, ""])
        return together, await embedder.embed_documents([note]), await embedder.embed_query("billing precision", 60)

    together, alone, query = with_embedder(embed, TEAMGRAPH_EMBEDDER_THREADS=2)
    assert (together.dtype, together.shape) == (np.float32, (4, 384))
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    assert np.argmax(together @ query) == 0
    assert (together[0] == alone[0]).all()


class BrokenHub(Provider):
    asked = 0

    def answer(self, path, headers, body):
        self.asked += 1
        return 403, {"error": "closed"}


def test_a_cached_model_makes_no_request_and_a_missing_one_names_the_fix(tmp_path):
    hub.fetch(DEFAULT_MODEL)
    with BrokenHub() as closed:

        def fetch(**variables):
            program = f"from teamgraph_embeddings.hub import fetch; fetch({DEFAULT_MODEL!r})"
            environment = {**os.environ, "HF_ENDPOINT": closed.url, **variables}
            return subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)

        assert (fetch().returncode, closed.asked) == (0, 0)
        refusal = fetch(HF_HUB_CACHE=str(tmp_path)).stderr
        assert "could not be downloaded" in refusal
        assert "set TEAMGRAPH_EMBEDDER" in refusal


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({}, lambda tokens: tokens.mean(axis=0)),
        ({"pooling_mode_cls_token": True}, lambda tokens: tokens[0]),
        ({"pooling_mode_max_tokens": True}, lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
    ],
)
def test_pooling_and_length_come_from_the_models_own_files(with_embedder, tmp_path, config, pool):
    onnx_model(tmp_path, {"1_Pooling/config.json": config, "sentence_bert_config.json": {"max_seq_length": 3}})
    [vector] = with_embedder(documents("invoices round half even"), TEAMGRAPH_EMBEDDER=tmp_path)
    assert_parallel(vector, pool(rows("invoices round half")))


@pytest.mark.parametrize("source", ["files", "settings"])
def test_queries_and_documents_get_their_prefixes(with_embedder, tmp_path, source):
    prompts = {"config_sentence_transformers.json": {"prompts": {"query": "query ", "passage": "passage "}}}
    variables = {"TEAMGRAPH_EMBEDDER_QUERY_PREFIX": "query ", "TEAMGRAPH_EMBEDDER_DOCUMENT_PREFIX": "passage "}
    onnx_model(tmp_path, prompts if source == "files" else {})

    async def embed(embedder):
        return await embedder.embed_query("round", 60), await embedder.embed_documents(["round"])

    query, [document] = with_embedder(embed, TEAMGRAPH_EMBEDDER=tmp_path, **(variables if source == "settings" else {}))
    assert_parallel(query, rows("query round").sum(axis=0))
    assert_parallel(document, rows("passage round").sum(axis=0))


@pytest.mark.parametrize(
    "built",
    [
        {"vectors": TABLE},
        {"vectors": TABLE.astype(np.float16)},
        {"vectors": (TABLE * 40).astype(np.int8)},
        {"vectors": TABLE[:3], "token_mapping": np.arange(7) % 3, "weights": np.linspace(1, 4, 7, dtype=np.float32)},
    ],
    ids=["float32", "float16", "int8", "shared rows"],
)
def test_a_model2vec_model_gives_the_vectors_that_model2vec_gives(with_embedder, tmp_path, built):
    model = StaticModel(tokenizer=Tokenizer.from_str(json.dumps(TOKENIZER)), normalize=True, **built)
    model.save_pretrained(tmp_path)
    texts = ["invoices round half even", "round strange round query", "nothing known"]
    np.testing.assert_allclose(
        with_embedder(documents(*texts), TEAMGRAPH_EMBEDDER=tmp_path), model.encode(texts), atol=2e-3
    )


def test_a_bert_tokenizer_read_word_by_word_gives_the_same_vectors(with_embedder, tmp_path):
    pieces = ["[UNK]", "round", "##ed", ",", "half", "even", "半"]
    tokenizer = Tokenizer(WordPiece({piece: row for row, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = BertNormalizer(), BertPreTokenizer()
    StaticModel(TABLE, tokenizer, normalize=True).save_pretrained(tmp_path)
    texts = ["Rounded,\thalf\n\n ÉVEN半 odd", "ro\x1cund " + "half," * 20, "even " * 512 + "half " * 512]

    vectors = with_embedder(documents(*texts), TEAMGRAPH_EMBEDDER=tmp_path)

    for text, vector in zip(texts, vectors, strict=True):
        assert_parallel(vector, TABLE[[id for id in tokenizer.encode(text).ids[:512] if id]].sum(axis=0))


def test_a_folders_vector_space_follows_its_content_and_not_its_place(with_embedder, tmp_path):
    first = with_embedder(space, TEAMGRAPH_EMBEDDER=onnx_model(tmp_path / "a"))
    assert with_embedder(space, TEAMGRAPH_EMBEDDER=shutil.copytree(tmp_path / "a", tmp_path / "b")) == first
    assert with_embedder(space, TEAMGRAPH_EMBEDDER=tmp_path / "b", TEAMGRAPH_EMBEDDER_POOLING="cls") != first
    assert with_embedder(space, TEAMGRAPH_EMBEDDER=onnx_model(tmp_path / "a", table=-TABLE)) != first


def test_a_model_that_fails_to_load_says_why_and_is_tried_again(with_embedder, tmp_path):
    (onnx_model(tmp_path) / "model.onnx").write_bytes(b"half a download")

    async def mend(embedder):
        with pytest.raises(Unavailable, match="could not be loaded"):
            await embedder.embed_query("round", 60)
        onnx_model(tmp_path)
        while True:
            try:
                return await embedder.embed_query("round", 60)
            except Unavailable:
                await asyncio.sleep(0.05)

    assert_parallel(with_embedder(mend, TEAMGRAPH_EMBEDDER=tmp_path), rows("round")[0])


def test_a_query_does_not_wait_for_a_model_that_is_loading(with_embedder, tmp_path):
    with pytest.raises(Unavailable, match="still loading"):
        with_embedder(lambda embedder: embedder.embed_query("round", 0), TEAMGRAPH_EMBEDDER=onnx_model(tmp_path))


def test_a_folder_without_a_model_is_refused(with_embedder, tmp_path):
    with pytest.raises(Invalid, match=r"needs tokenizer\.json"):
        with_embedder(space, TEAMGRAPH_EMBEDDER=tmp_path)
