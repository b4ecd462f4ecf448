import asyncio
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from model2vec import StaticModel
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from teamgraph_core.errors import Unavailable
from teamgraph_embeddings import hub
from teamgraph_embeddings.settings import DEFAULT_MODEL
from tests.embeddings.models import TABLE, TOKENIZER, assert_parallel, documents, onnx_model, rows
from tests.support.provider import Provider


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
