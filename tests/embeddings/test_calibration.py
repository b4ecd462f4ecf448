import asyncio

import pytest

from teamgraph_core.errors import Unavailable
from teamgraph_embeddings.port import each_model
from tests.support.voyage import Voyage


def test_both_default_models_put_a_new_answer_high_and_another_text_low(with_embedder):
    async def normalized(embedder):
        texts = await embedder.embed_documents(["A refund returns the payment to the card.", "Owls hunt at night."])
        query = await embedder.embed_query("refund a card payment", 60)
        return (await embedder.calibration(60)).scale(texts @ query)

    async def with_each(embedder):
        return [await normalized(each) for each in each_model(embedder)]

    scores = with_embedder(with_each)
    assert scores
    for answer, other in scores:
        assert answer > 0.8 and other < 0.3


def test_voyage_is_asked_once_even_if_the_first_caller_gives_up(with_embedder):
    async def calibrate(embedder):
        voyage.answering.clear()
        with pytest.raises(Unavailable, match="still being calibrated"):
            await embedder.calibration(0.01)
        voyage.answering.set()
        return await embedder.calibration(60), await embedder.calibration(0)

    with Voyage() as voyage:
        first, later = with_embedder(calibrate, **voyage.environment())
    assert first == later
    assert first.related > first.unrelated
    assert [body["input_type"] for body in voyage.requests] == ["query", "document"]


def test_a_failed_calibration_says_why_and_is_tried_again(with_embedder):
    async def calibrate(embedder):
        voyage.refuse = lambda body: 500
        with pytest.raises(Unavailable, match="request to Voyage AI failed"):
            await embedder.calibration(60)
        voyage.refuse = lambda body: None
        while True:
            try:
                return await embedder.calibration(60)
            except Unavailable:
                await asyncio.sleep(0.05)

    with Voyage() as voyage:
        assert with_embedder(calibrate, **voyage.environment()).related > 0
