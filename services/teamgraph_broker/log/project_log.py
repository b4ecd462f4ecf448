"""One project's log: a rule decides, and the append names the sequence that it expects to follow."""

import asyncio
import contextlib
import random
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from teamgraph_broker.log.snapshots import Snapshots
from teamgraph_broker.log.state import COUNTERS, Change, Entry, State, Transaction
from teamgraph_contracts.models import Empty, Model
from teamgraph_contracts.operation import Event, ReplyT
from teamgraph_core.errors import Busy, Conflict, Forbidden, Invalid, NotFound, TooLarge, Unavailable
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.routes import Call
from teamgraph_runtime.streams import subject_token

T = TypeVar("T")

STREAM = "TG_LOG"
# A replica can die between its append and its announcement, so a waiter also looks for itself now and then.
_LOOK_AGAIN_S = 3.0


class LogAdvanced(Model):
    project: str
    sequence: int


LOG_ADVANCED = Event("log_advanced", LogAdvanced)


class ProjectLog:
    """A rule is a function of a Transaction that does no I/O: after a lost race it runs again on the newer state."""

    def __init__(self, runtime: Runtime, snapshots: Snapshots, project: str) -> None:
        self.project = project
        self.state = State()
        self._runtime = runtime
        self._streams = runtime.bus.streams
        self._snapshots = snapshots
        self._subject = f"tg.log.{subject_token(project)}"
        self._turn = asyncio.Lock()
        self._advanced = asyncio.Event()
        self._entries_at_snapshot = 0

    async def read(self, view: Callable[[Transaction], T]) -> T:
        """Look at a state that holds every acknowledged write."""
        await self.catch_up()
        return view(self.glance())

    async def write(self, call: Call, rule: Callable[[Transaction], ReplyT]) -> ReplyT:
        """Apply a rule once for each idempotency key. A retry gets the first reply."""
        return await self._commit(rule, call.operation.reply, call.caller.name, call.operation.name, call.key)

    async def update(self, reason: str, rule: Callable[[Transaction], object]) -> None:
        """Apply a rule that no caller asked for, such as an expiry."""

        def silently(transaction: Transaction) -> Empty:
            rule(transaction)
            return Empty()

        await self._commit(silently, Empty, "teamgraph", reason, secrets.token_hex(12))

    async def wait(self, view: Callable[[Transaction], T], ready: Callable[[T], object], timeout_s: float) -> T:
        """The view as soon as it is ready, or as it is when the time is up or the service drains."""
        deadline = time.monotonic() + timeout_s
        await self.catch_up()
        while True:
            advanced = self._advanced
            seen = view(self.glance())
            left_s = deadline - time.monotonic()
            if ready(seen) or left_s <= 0 or self._runtime.draining.is_set():
                return seen
            await self._runtime.pause(min(left_s, _LOOK_AGAIN_S), advanced)
            if not advanced.is_set():
                await self.catch_up()

    async def catch_up(self) -> None:
        async with self._turn:
            await self._follow()

    async def compact(self, *, after_entries: int = 1, overwriting: Callable[[bytes], bool] | None = None) -> None:
        """Take a snapshot and drop the log before it, if that many entries have come since the last one.

        A dropped entry stays in the bus's files until their space is reused, unless `overwriting` selects it.
        """
        entries = self.state.entries
        if entries - self._entries_at_snapshot >= after_entries:
            sequence = await self._snapshots.save(self.project, self.state)
            if overwriting:
                async for stored in self._streams.read(STREAM, self._subject):
                    if stored.sequence < sequence and overwriting(stored.data):
                        await self._streams.overwrite(STREAM, stored.sequence)
            # The snapshot's own entry stays, because the next append names it.
            await self._streams.purge(STREAM, self._subject, before=sequence)
            self._entries_at_snapshot = entries

    async def erase(self, *, keep_counters: bool) -> None:
        """Empty the state on every replica, and drop the log. This works on a log that can no longer be read, too."""
        async with self._turn:
            while True:
                with contextlib.suppress(Unavailable, ValueError):
                    await self._follow()
                last = await self._streams.last(STREAM, self._subject)
                counters = self.state.tables.get(COUNTERS, {}) if keep_counters else {}
                kept: list[Change] = [(COUNTERS, name, row) for name, row in counters.items()]
                entry = Entry(
                    previous=last.sequence if last else 0,
                    time=datetime.now(UTC),
                    actor="teamgraph",
                    operation="erase",
                    key=secrets.token_hex(12),
                    changes=kept,
                    reply={},
                    erases=True,
                )
                if await self._append(entry):
                    break
        await self.compact()

    def glance(self) -> Transaction:
        """The state as this replica last saw it, without a call to the bus. Changes to it are not stored."""
        return Transaction(self.state, datetime.now(UTC))

    async def _commit(
        self, rule: Callable[[Transaction], ReplyT], reply_model: type[ReplyT], actor: str, operation: str, key: str
    ) -> ReplyT:
        def decide() -> tuple[ReplyT, Entry]:
            transaction = self.glance()
            reply = rule(transaction)
            return reply, Entry(
                previous=self.state.sequence,
                time=transaction.now,
                actor=actor,
                operation=operation,
                key=key,
                changes=transaction.changes(),
                reply=reply.model_dump(mode="json"),
            )

        async with self._turn:
            # An append that succeeds proves the state current. Any other outcome counts only after catching up.
            if self.state.sequence and key not in self.state.replies:
                with contextlib.suppress(Invalid, NotFound, Forbidden, Conflict, Busy):
                    reply, entry = decide()
                    if entry.changes and await self._append(entry):
                        return reply
            while True:
                await self._follow()
                if key in self.state.replies:
                    return reply_model.model_validate(self.state.replies[key])
                reply, entry = decide()
                if not entry.changes or await self._append(entry):
                    return reply
                # Without a pause, the replica that is ahead would win every race.
                await asyncio.sleep(random.uniform(0, 0.002))

    async def _append(self, entry: Entry) -> bool:
        data = entry.model_dump_json().encode()
        if len(data) > (limit := self._runtime.bus.payload_limit):
            raise TooLarge(f"{entry.operation} would store {len(data):,} bytes at once; the limit is {limit:,}.")
        sequence = await self._streams.append(self._subject, data, after=entry.previous)
        if sequence is not None:
            self._apply(entry, sequence)
            await self._runtime.bus.announce(LOG_ADVANCED, LogAdvanced(project=self.project, sequence=sequence))
        return sequence is not None

    async def _follow(self) -> None:
        await self._streams.ensure(STREAM, ["tg.log.*"])
        async for stored in self._streams.read(STREAM, self._subject, after=self.state.sequence):
            entry = Entry.model_validate_json(stored.data)
            if stored.sequence > self.state.sequence and entry.previous != self.state.sequence and not entry.erases:
                await self._load_snapshot(at_least=stored.sequence)
            if stored.sequence > self.state.sequence:
                self._apply(entry, stored.sequence)

    async def _load_snapshot(self, at_least: int) -> None:
        state = await self._snapshots.load(self.project) or await self._snapshots.load(self.project)
        if state is None or state.sequence < at_least:
            raise Unavailable("The project's log has a gap that no snapshot covers. If this lasts, restore a backup.")
        self.state, self._entries_at_snapshot = state, state.entries
        self._wake_waiters()

    def _apply(self, entry: Entry, sequence: int) -> None:
        self.state.apply(entry, sequence)
        self._wake_waiters()

    def _wake_waiters(self) -> None:
        self._advanced.set()
        self._advanced = asyncio.Event()
