"""Optimistic transactions, and idempotent writes on top of them.

An idempotent write commits a receipt together with its change. The receipt holds the reply, so that a retry gets that
reply and changes nothing, even if the replica died right after the commit.

A receipt has no lane and outlives what it describes, so its reply must not quote a note or a turn. It is also one more
node in the change feed: a frequent write recognises its retries by its own ids instead, and uses `transact`.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar, cast

from teamgraph_contracts.operation import ReplyT
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Commit, GraphStore, Node, PreconditionFailed
from teamgraph_runtime.routes import Call

T = TypeVar("T")

Prepare = Callable[[], Awaitable[tuple[Commit | None, T]]]
"""Reads the store, and returns the change to commit, if any, with the result. It runs again after a lost race."""

RECEIPT = "Receipt"
RECEIPT_PREFIX = "receipt-"
RECEIPT_RETENTION = timedelta(days=7)


async def transact(store: GraphStore, prepare: Prepare[T]) -> T:
    """Prepare and commit a change, starting again whenever one of its preconditions fails."""
    while True:
        with suppress(PreconditionFailed):
            commit, result = await prepare()
            if commit:
                await store.commit(commit)
            return result


async def write_once(store: GraphStore, call: Call, prepare: Prepare[ReplyT]) -> ReplyT:
    """Run a transaction once for the call's idempotency key. Its result must be the reply of the call's operation."""
    receipt_id = RECEIPT_PREFIX + call_digest(call)

    async def prepare_with_receipt() -> tuple[Commit | None, ReplyT]:
        if stored := (await store.get([receipt_id])).get(receipt_id):
            return None, cast(ReplyT, call.operation.reply.model_validate_json(stored.props["reply"]))
        commit, reply = await prepare()
        if commit is None:
            return None, reply
        receipt = Node(receipt_id, RECEIPT, {"reply": reply.to_json().decode(), "time": datetime.now(UTC).isoformat()})
        return replace(commit, nodes=[*commit.nodes, receipt], expect={**commit.expect, receipt_id: 0}), reply

    return await transact(store, prepare_with_receipt)


def call_digest(call: Call) -> str:
    """Return a digest that all retries of one call share."""
    return digest(f"{call.caller.project}/{call.operation.name}/{call.key}")
