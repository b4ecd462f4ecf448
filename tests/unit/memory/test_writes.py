import asyncio
from dataclasses import replace
from functools import partial

import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.activity import ACTIVITY_RECORD, ActivityRecord
from teamgraph_contracts.operations.conversations import TRANSCRIPT_INGEST, Ingested
from teamgraph_memory.activity.recording import prepare_record
from teamgraph_memory.code.view import CodeView, Layer
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.persistence.writes import RECEIPT, transact, write_once
from teamgraph_memory.store import open_store
from teamgraph_memory.store.port import Commit, Node
from teamgraph_runtime.routes import Call

pytestmark = pytest.mark.anyio

CALL = Call(TRANSCRIPT_INGEST, Caller(kind="agent", name="dev", project="shop"), "first")


@pytest.fixture
async def store(on_sqlite):
    async with open_store(on_sqlite) as store:
        yield store


async def increment(store, key):
    async def prepare():
        counter = (await store.get(["counter"])).get("counter", Node("counter", "Counter", {"count": 0}))
        count = counter.props["count"] + 1
        commit = Commit("shop", [replace(counter, props={"count": count})], expect={"counter": counter.version})
        return commit, Ingested(stored=count)

    return (await write_once(store, replace(CALL, key=key), prepare)).stored


async def test_a_retry_gets_the_first_reply_after_later_writes(store):
    assert [await increment(store, key) for key in "aabac"] == [1, 1, 2, 1, 3]


async def test_concurrent_calls_each_take_effect_once(store):
    replies = await asyncio.gather(*(increment(store, key) for key in "abcabc"))
    assert replies[:3] == replies[3:]
    assert sorted(replies[:3]) == [1, 2, 3]


async def test_a_write_that_changes_nothing_leaves_no_receipt(store):
    async def prepare():
        return None, Ingested(stored=0)

    assert (await write_once(store, CALL, prepare)).stored == 0
    assert await store.count("shop", RECEIPT) == 0


async def test_a_receipt_of_the_first_release_is_honoured(store):
    receipt = Node("receipt-81893acf64feec509380c63e7116161e", "Receipt", {"reply": '{"stored":7}'})
    await store.commit(Commit("shop", [receipt]))
    assert await increment(store, "first") == 7


async def test_a_retry_of_recorded_activity_is_counted_once(store):
    code, request = CodeView("shop", Layer(), Layer()), ActivityRecord(session="s", commands=["pytest"])
    caller = CALL.caller.replace(write_lanes=["shared"], default_lane="shared")
    for key in "aaba":
        await transact(store, partial(prepare_record, store, code, Call(ACTIVITY_RECORD, caller, key), request))

    (ran,) = await store.edges([Session("shop", "shared", "s").id])
    assert ran.props["count"] == 2
