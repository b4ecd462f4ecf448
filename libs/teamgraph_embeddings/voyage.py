"""Voyage AI, through its own SDK."""

import asyncio
import importlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from teamgraph_core.errors import Busy, TeamgraphError, Unavailable
from teamgraph_embeddings.calibration import Calibrator
from teamgraph_embeddings.loading import BackgroundLoader
from teamgraph_embeddings.port import Calibration, Vectors, normalize
from teamgraph_embeddings.settings import EmbedderChoice

_MAX_TEXTS = 128
_BYTES_PER_TOKEN = 3
"""An estimate on the safe side. The SDK's own count downloads a tokenizer."""
_TYPICAL_TEXT_TOKENS = 400
_FREE_BATCH_TOKENS = 3000
"""An account with no payment method gets 3 requests and 10,000 tokens a minute."""
_MAX_TEXT_BYTES = 24_000
"""A longer text might never fit a free account's minute, and would hold up all those behind it."""
_GROWTH_AFTER = 5
"""Requests in a row that must succeed before batches grow again: more than a free account gets in a minute."""
_MAX_QUERY_CHARS = 4000


class VoyageEmbedder:
    def __init__(self, choice: EmbedderChoice) -> None:
        self.model = choice.space
        self.for_files = self
        self._choice = choice
        self._successes = 0
        self._batch_tokens = choice.settings.voyage_batch_tokens
        self._text_tokens = _TYPICAL_TEXT_TOKENS
        self._session: Any = None
        self._loader = BackgroundLoader(choice.space, self._load)
        request = partial(self._request, timeout_s=choice.settings.voyage_timeout_s)
        self._calibrator = Calibrator(
            choice.space, partial(request, input_type="query"), partial(request, input_type="document")
        )

    @property
    def batch_size(self) -> int:
        """How many texts like the latest ones fit one request."""
        return max(1, min(_MAX_TEXTS, self._batch_tokens // self._text_tokens))

    async def ready(self) -> None:
        await self._loader.result()

    async def embed_documents(self, texts: Sequence[str]) -> Vectors:
        timeout_s, max_tokens = self._choice.settings.voyage_timeout_s, self._choice.settings.voyage_batch_tokens
        texts = [text.encode(errors="replace")[:_MAX_TEXT_BYTES].decode(errors="ignore") for text in texts]
        self._text_tokens = sum(map(_estimate_tokens, texts)) // len(texts)
        parts = []
        for batch in _batches(texts, max_tokens):
            try:
                parts.append(await self._request(batch, "document", timeout_s))
            except Busy:
                self._batch_tokens, self._successes = min(max_tokens, _FREE_BATCH_TOKENS), 0
                raise
            self._successes += 1
            if self._successes == _GROWTH_AFTER:
                self._batch_tokens, self._successes = min(max_tokens, 2 * self._batch_tokens), 0
        return np.concatenate(parts)

    async def embed_query(self, text: str, timeout_s: float) -> Vectors:
        return (await self._request([text[:_MAX_QUERY_CHARS]], "query", timeout_s)).reshape(-1)

    async def calibration(self, timeout_s: float) -> Calibration:
        return await self._calibrator.result(timeout_s)

    async def close(self) -> None:
        await self._calibrator.close()
        await self._loader.close()
        if self._session is not None:
            await self._session.close()

    async def _load(self) -> Any:
        # The import takes about a second.
        sdk = await asyncio.to_thread(importlib.import_module, "voyageai")
        # Left alone, the SDK opens a connection for each request.
        self._session = importlib.import_module("aiohttp").ClientSession(trust_env=True)
        return sdk

    async def _request(self, texts: Sequence[str], input_type: str, timeout_s: float) -> Vectors:
        try:
            async with asyncio.timeout(timeout_s):
                return await self._post(await self._loader.result(), texts, input_type)
        except TimeoutError:
            raise Unavailable(f"Voyage AI did not answer within {timeout_s:.1f} s.") from None

    async def _post(self, sdk: Any, texts: Sequence[str], input_type: str) -> Vectors:
        settings = self._choice.settings
        key = settings.voyage_api_key.get_secret_value().strip() if settings.voyage_api_key else ""
        sdk.aiosession.set(self._session)
        try:
            # `AsyncClient.embed` drops each item's index, so this calls the layer below it.
            reply = await sdk.Embedding.acreate(
                input=[text if text.strip() else "(empty)" for text in texts],
                model=self._choice.source,
                input_type=input_type,
                truncation=True,
                api_key=key,
                base_url=settings.voyage_url or sdk.util.get_default_base_url(key),
            )
            rows = {item.index: item.embedding for item in reply.data}
            return normalize([rows[index] for index in range(len(texts))])
        except Exception as error:  # A malformed reply fails inside the SDK, with whatever error it causes there.
            raise _translate(sdk, error, key) from error


def _translate(sdk: Any, error: Exception, key: str) -> TeamgraphError:
    detail = str(error).replace(key, "[key]")[:300]
    if isinstance(error, sdk.error.RateLimitError):
        return Busy(f"Voyage AI's rate limit was reached ({detail}). A payment method on the account raises it.")
    if isinstance(error, sdk.error.AuthenticationError):
        return Unavailable(f"Voyage AI refused the key ({detail}). Check VOYAGE_API_KEY.")
    if isinstance(error, sdk.error.VoyageError):
        return Unavailable(f"The request to Voyage AI failed: {detail}")
    return Unavailable(f"Voyage AI's reply could not be read ({type(error).__name__}: {detail}).")


def _estimate_tokens(text: str) -> int:
    return len(text.encode()) // _BYTES_PER_TOKEN + 1


def _batches(texts: Sequence[str], max_tokens: int) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for text in texts:
        tokens = _estimate_tokens(text)
        if tokens > room or len(batches[-1]) == _MAX_TEXTS:
            batches.append([])
            room = max_tokens
        batches[-1].append(text)
        room -= tokens
    return batches
