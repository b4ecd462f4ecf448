import contextlib

import numpy as np
import pytest

from teamgraph_core.errors import Busy, Unavailable
from tests.support.voyage import Voyage, vector


@pytest.fixture
def voyage():
    with Voyage() as server:
        yield server


def ask(embedder):
    return embedder.embed_query("a car", 60)


def test_each_text_gets_its_own_vector_under_its_input_type(with_embedder, voyage):
    texts = ["my automobile", "the physician", ""]

    async def embed(embedder):
        return await embedder.embed_documents(texts), await ask(embedder)

    documents, query = with_embedder(embed, **voyage.environment())
    np.testing.assert_allclose(documents[:2], [vector(text, "voyage-4") for text in texts[:2]], atol=1e-6)
    assert np.argmax(documents @ query) == 0
    assert [(body["model"], body["input_type"]) for body in voyage.requests] == [
        ("voyage-4", "document"),
        ("voyage-4", "query"),
    ]


@pytest.mark.parametrize(("texts", "sizes"), [(["word"] * 130, [128, 2]), (["word " * 240] * 5, [2, 2, 1])])
def test_requests_stay_within_the_limits_on_texts_and_tokens(with_embedder, voyage, texts, sizes):
    variables = {**voyage.environment(), "TEAMGRAPH_VOYAGE_BATCH_TOKENS": 1000}
    assert len(with_embedder(lambda embedder: embedder.embed_documents(texts), **variables)) == len(texts)
    assert [len(body["input"]) for body in voyage.requests] == sizes


def test_a_rate_limit_shrinks_batches_to_what_a_free_account_may_send_until_it_lifts(with_embedder, voyage):
    chunk = "word " * 240
    voyage.refuse = lambda body: 429 if sum(map(len, body["input"])) / 3 > 10_000 / 3 else None

    async def embed(embedder):
        with pytest.raises(Busy, match="payment method"):
            await embedder.embed_documents([chunk] * embedder.batch_size)
        small = embedder.batch_size
        for _ in range(5):
            await embedder.embed_documents([chunk] * small)
        return small, embedder.batch_size

    small, later = with_embedder(embed, **voyage.environment())
    assert 1 < small < later


@pytest.mark.parametrize(("word", "words", "a_minute"), [("word ", 240, 21), ("word ", 2400, 2), ("語", 12_000, 1)])
def test_a_free_account_keeps_its_pace_minute_after_minute(with_embedder, voyage, word, words, a_minute):
    this_minute = []

    def free_account(body):
        this_minute.append(sum(len(text.encode()) for text in body["input"]) / 3)
        return 429 if len(this_minute) > 3 or sum(this_minute) > 10_000 else None

    async def embed_for_a_minute(embedder):
        this_minute.clear()
        voyage.embedded.clear()
        with contextlib.suppress(Busy):
            while True:
                await embedder.embed_documents([word * words] * embedder.batch_size)
        return len(voyage.embedded)

    async def embed(embedder):
        return [await embed_for_a_minute(embedder) for _ in range(5)]

    voyage.refuse = free_account
    assert with_embedder(embed, **voyage.environment()) == [0, *[a_minute] * 4]


def test_a_silent_provider_is_given_up_at_the_deadline(with_embedder, voyage):
    voyage.answering.clear()

    async def embed(embedder):
        await embedder.ready()
        with pytest.raises(Unavailable, match=r"did not answer within 0\.1 s"):
            await embedder.embed_query("a car", 0.1)
        with pytest.raises(Unavailable, match=r"did not answer within 0\.2 s"):
            await embedder.embed_documents(["a car"])

    with_embedder(embed, **voyage.environment(), TEAMGRAPH_VOYAGE_TIMEOUT_S=0.2)


@pytest.mark.parametrize("status", [400, 500, 503])
def test_a_failure_is_reported_with_its_cause(with_embedder, voyage, status):
    voyage.refuse = lambda body: status
    with pytest.raises(Unavailable, match="request to Voyage AI failed"):
        with_embedder(ask, **voyage.environment())


@pytest.mark.parametrize("reply", [b"<html>", {"data": []}, {"data": [{"index": 0, "embedding": [float("nan")]}]}])
def test_a_malformed_reply_yields_no_vector(with_embedder, voyage, reply):
    voyage.answer = lambda path, headers, body: (200, reply)
    with pytest.raises(Unavailable, match="Voyage AI"):
        with_embedder(ask, **voyage.environment())


def test_a_wrong_key_is_named_but_not_shown(with_embedder, voyage):
    with pytest.raises(Unavailable, match="Check VOYAGE_API_KEY") as refusal:
        with_embedder(ask, **{**voyage.environment(), "VOYAGE_API_KEY": "pa-wrong-key"})
    assert "pa-wrong-key" not in refusal.value.message
