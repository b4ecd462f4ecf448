"""One project's event log, with optimistic concurrency: each append names the sequence that it expects to follow."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Concatenate, ParamSpec, TypeVar

import tenacity

from teamgraph_broker.log.snapshots import Snapshots
from teamgraph_broker.log.state import COUNTERS, Entry, State, Transaction
from teamgraph_contracts.models import Empty, Model
from teamgraph_contracts.operation import Event, ReplyT
from teamgraph_core.errors import Busy, Conflict, Forbidden, Invalid, NotFound, TooLarge, Unavailable
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.routes import Call
from teamgraph_runtime.streams import subject_token

T = TypeVar("T")
P = ParamSpec("P")
Rule = Callable[Concatenate[Transaction, P], T]
"""A function without I/O. If another replica appends first, it runs again on the newer state."""

STREAM = "TG_LOG"
# A replica can die between its append and its LOG_ADVANCED event, so a waiter polls as well.
_POLL_S = 3.0


class LogAdvanced(Model):
    project: str
    sequence: int


LOG_ADVANCED = Event("log_advanced", LogAdvanced)


class _AppendConflict(Exception):
    """Another replica appended first."""


# Without the jitter, the replica that is ahead would win every race.
_retry_on_conflict = tenacity.retry(
    retry=tenacity.retry_if_exception_type(_AppendConflict), wait=tenacity.wait_random(0, 0.002)
)


class ProjectLog:
    def __init__(self, runtime: Runtime, snapshots: Snapshots, project: str) -> None:
        self.project = project
        self.state = State()
        self._runtime = runtime
        self._streams = runtime.bus.streams
        self._snapshots = snapshots
        self._subject = f"tg.log.{subject_token(project)}"
        self._lock = asyncio.Lock()
        self._advanced = asyncio.Event()
        self._entries_at_snapshot = 0

    def peek(self) -> Transaction:
        """Return the state as this replica last saw it, without a call to the bus. Changes to it are not stored."""
        return Transaction(self.state, datetime.now(UTC))

    async def read(self, view: Rule[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `view` on a state that holds every acknowledged write."""
        await self.catch_up()
        return view(self.peek(), *args, **kwargs)

    async def write(self, call: Call, rule: Rule[P, ReplyT], /, *args: P.args, **kwargs: P.kwargs) -> ReplyT:
        """Apply a rule once for each idempotency key. A retry gets the first reply."""
        operation = call.operation
        return await self._commit(
            lambda tx: rule(tx, *args, **kwargs), operation.reply, call.caller.name, operation.name, call.key
        )

    async def update(self, reason: str, rule: Rule[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Apply a rule that has no idempotency key and no reply, such as an expiry."""

        def without_reply(tx: Transaction) -> Empty:
            rule(tx, *args, **kwargs)
            return Empty()

        await self._commit(without_reply, Empty, "teamgraph", reason, secrets.token_hex(12))

    async def wait(self, view: Callable[[Transaction], T], ready: Callable[[T], object], timeout_s: float) -> T:
        """Return the view as soon as it is ready, the time is up, or the service drains."""
        deadline = time.monotonic() + timeout_s
        await self.catch_up()
        while True:
            advanced = self._advanced
            result = view(self.peek())
            remaining_s = deadline - time.monotonic()
            if ready(result) or remaining_s <= 0 or self._runtime.draining.is_set():
                return result
            await self._runtime.pause(min(remaining_s, _POLL_S), advanced)
            if not advanced.is_set():
                await self.catch_up()

    async def catch_up(self) -> None:
        async with self._lock:
            await self._read_new_entries()

    async def compact(self, *, after_entries: int = 1, overwriting: Callable[[bytes], bool] | None = None) -> None:
        """Take a snapshot and drop the log before it, if that many entries have come since the last one.

        A dropped entry stays in the bus's files until their space is reused, unless `overwriting` selects it.
        """
        entries = self.state.entries
        if entries - self._entries_at_snapshot < after_entries:
            return
        sequence = await self._snapshots.save(self.project, self.state)
        if overwriting:
            async for stored in self._streams.read(STREAM, self._subject):
                if stored.sequence < sequence and overwriting(stored.data):
                    await self._streams.overwrite(STREAM, stored.sequence)
        # The snapshot's own entry stays, because the next append names it.
        await self._streams.purge(STREAM, self._subject, before=sequence)
        self._entries_at_snapshot = entries

    async def erase(self, *, keep_counters: bool) -> None:
        """Empty the state on every replica, and drop the log. This also works on a log that cannot be read."""

        @_retry_on_conflict
        async def append_erasure() -> None:
            with contextlib.suppress(Unavailable, ValueError):
                await self._read_new_entries()
            last = await self._streams.last(STREAM, self._subject)
            counters = self.state.tables.get(COUNTERS, {}) if keep_counters else {}
            entry = Entry(
                previous=last.sequence if last else 0,
                time=datetime.now(UTC),
                actor="teamgraph",
                operation="erase",
                key=secrets.token_hex(12),
                changes=[(COUNTERS, name, row) for name, row in counters.items()],
                reply={},
                erases=True,
            )
            await self._append(entry)

        async with self._lock:
            await append_erasure()
        await self.compact()

    async def _commit(
        self, rule: Callable[[Transaction], ReplyT], reply_model: type[ReplyT], actor: str, operation: str, key: str
    ) -> ReplyT:
        def run_rule() -> tuple[ReplyT, Entry]:
            tx = self.peek()
            reply = rule(tx)
            return reply, Entry(
                previous=self.state.sequence,
                time=tx.now,
                actor=actor,
                operation=operation,
                key=key,
                changes=tx.changes(),
                reply=reply.model_dump(mode="json"),
            )

        async def catch_up_and_commit() -> ReplyT:
            await self._read_new_entries()
            if key in self.state.replies:
                return reply_model.model_validate(self.state.replies[key])
            reply, entry = run_rule()
            if entry.changes:
                await self._append(entry)
            return reply

        async with self._lock:
            # An append that succeeds proves the state current. Any other outcome counts only after catching up.
            if self.state.sequence and key not in self.state.replies:
                with contextlib.suppress(Invalid, NotFound, Forbidden, Conflict, Busy, _AppendConflict):
                    reply, entry = run_rule()
                    if entry.changes:
                        await self._append(entry)
                        return reply
            return await _retry_on_conflict(catch_up_and_commit)()

    async def _append(self, entry: Entry) -> None:
        data = entry.model_dump_json().encode()
        if len(data) > (limit := self._runtime.bus.payload_limit):
            raise TooLarge(f"{entry.operation} would store {len(data):,} bytes at once; the limit is {limit:,}.")
        sequence = await self._streams.append(self._subject, data, after=entry.previous)
        if sequence is None:
            raise _AppendConflict
        self.state.apply(entry, sequence)
        self._wake_waiters()
        await self._runtime.bus.publish(LOG_ADVANCED, LogAdvanced(project=self.project, sequence=sequence))

    async def _read_new_entries(self) -> None:
        await self._streams.ensure(STREAM, ["tg.log.*"])
        async for stored in self._streams.read(STREAM, self._subject, after=self.state.sequence):
            entry = Entry.model_validate_json(stored.data)
            if stored.sequence > self.state.sequence and entry.previous != self.state.sequence and not entry.erases:
                await self._load_snapshot(at_least=stored.sequence)
            if stored.sequence > self.state.sequence:
                self.state.apply(entry, stored.sequence)
                self._wake_waiters()

    async def _load_snapshot(self, at_least: int) -> None:
        state = await self._snapshots.load(self.project)
        if state is None or state.sequence < at_least:
            raise Unavailable("The project's log has a gap that no snapshot covers. If this lasts, restore a backup.")
        self.state, self._entries_at_snapshot = state, state.entries
        self._wake_waiters()

    def _wake_waiters(self) -> None:
        self._advanced.set()
        self._advanced = asyncio.Event()
