"""Typed NATS key-value buckets.

Reads go to the leader of the underlying stream. So a write is visible at once and a listing is complete, which
`kv.keys()` does not promise.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from nats.js import api

from teamgraph_contracts.models import Model
from teamgraph_runtime.streams import Streams, from_subject_token, subject_token

ValueT = TypeVar("ValueT", bound=Model)


class Versioned(NamedTuple, Generic[ValueT]):
    value: ValueT | None
    revision: int


class Bucket(Generic[ValueT]):
    """A bucket whose keys may be any text. Every method raises Unavailable when the bus is away."""

    def __init__(
        self, streams: Streams, name: str, model: type[ValueT], *, ttl_s: float | None = None, keep_parsed: int = 0
    ) -> None:
        """`keep_parsed` is how many values need not be parsed again while their stored bytes stay the same."""
        self._streams = streams
        self._name = name
        self._stream = f"KV_{name}"
        self._model = model
        self._parse: Callable[[bytes], ValueT] = lru_cache(maxsize=keep_parsed)(model.model_validate_json)
        self._ttl_s = ttl_s

    async def get(self, key: str) -> ValueT | None:
        return (await self.entry(key)).value

    async def entry(self, key: str) -> Versioned[ValueT]:
        subject = await self._subject(subject_token(key))
        stored = await self._streams.last(self._stream, subject)
        if stored is None:
            return Versioned(None, 0)
        return Versioned(self._parse(stored.data) if stored.data else None, stored.sequence)

    async def put(self, key: str, value: ValueT, *, revision: int | None = None) -> bool:
        """Store a value and return True, unless `revision` is given and is not the key's. An absent key's is 0."""
        subject = await self._subject(subject_token(key))
        return await self._streams.append(subject, value.to_json(), after=revision) is not None

    async def change(self, key: str, decide: Callable[[ValueT | None], ValueT]) -> ValueT:
        """Read, decide and write atomically. `decide` may run more than once, even on its own result."""
        while True:
            current, revision = await self.entry(key)
            wanted = decide(current)
            if wanted == current or await self.put(key, wanted, revision=revision):
                return wanted

    async def update(self, key: str, decide: Callable[[ValueT], ValueT]) -> ValueT:
        """Do as `change` does, but start from the model's defaults if the key is absent."""
        return await self.change(key, lambda current: decide(current or self._model()))

    async def delete(self, key: str) -> None:
        subject = await self._subject(subject_token(key))
        await self._streams.append(subject, b"", headers={"KV-Operation": "DEL"})

    async def items(self) -> dict[str, ValueT]:
        return {
            from_subject_token(stored.subject.rpartition(".")[2]): self._parse(stored.data)
            async for stored in self._streams.read(self._stream, await self._subject(">"))
            if stored.data
        }

    def write_subjects(self) -> list[str]:
        """Return the subjects that carry every change to the bucket, a purge included."""
        return [f"$KV.{self._name}.>", f"{api.DEFAULT_PREFIX}.STREAM.PURGE.{self._stream}"]

    async def _subject(self, token: str) -> str:
        await self._streams.ensure(
            self._stream,
            [f"$KV.{self._name}.>"],
            max_msgs_per_subject=1,
            max_age=self._ttl_s,
            duplicate_window=min(self._ttl_s or 120, 120),
            discard=api.DiscardPolicy.NEW,
            allow_rollup_hdrs=True,
        )
        return f"$KV.{self._name}.{token}"
