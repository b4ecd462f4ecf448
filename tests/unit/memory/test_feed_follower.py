"""A cache that follows the store's change feed."""

import pytest

from teamgraph_core.errors import Unavailable
from teamgraph_memory.persistence.feed import FeedFollower
from teamgraph_memory.store import open_store
from teamgraph_memory.store.port import Commit, Node

pytestmark = pytest.mark.anyio


class Cache(FeedFollower):
    page_size = batch_size = 2

    def __init__(self, store):
        super().__init__(store, "shop")
        self.nodes = {}
        self.before_next_apply = None

    def follows(self, node_id):
        return node_id != "ignored"

    async def apply(self, changes):
        if interruption := self.before_next_apply:
            self.before_next_apply = None
            await interruption()
        self.nodes = {id: node for id, node in (self.nodes | changes).items() if node}

    async def reset(self):
        self.nodes = {}

    async def current(self):
        await self.catch_up()
        return sorted(self.nodes)


@pytest.fixture
async def cache(on_sqlite):
    async with open_store(on_sqlite) as store:
        yield Cache(store)


async def add(cache, *ids, partition="shop"):
    for id in ids:
        await cache.store.commit(Commit(partition, nodes=[Node(id, "Note", {})]))


async def test_every_page_is_applied_without_the_nodes_that_are_not_followed(cache):
    await add(cache, "a", "b", "ignored", "c", "d")
    assert await cache.current() == ["a", "b", "c", "d"]


async def test_a_deleted_node_goes_even_if_another_partition_takes_its_id(cache):
    await add(cache, "a", "b")
    await cache.catch_up()
    await cache.store.commit(Commit("shop", delete_nodes=["a"]))
    await add(cache, "a", partition="bank")
    assert await cache.current() == ["b"]


async def test_an_expired_cursor_starts_the_cache_again(cache):
    await add(cache, "a")
    await cache.catch_up()
    await cache.store.drop("shop")
    await add(cache, "b")
    assert await cache.current() == ["b"]


async def test_changes_that_failed_to_apply_come_again(cache):
    async def fail():
        raise Unavailable("The store is down.")

    await add(cache, "a")
    cache.before_next_apply = fail
    with pytest.raises(Unavailable):
        await cache.catch_up()
    assert await cache.current() == ["a"]


@pytest.mark.parametrize(("consistent", "seen"), [(False, ["a"]), (True, ["a", "late"])])
async def test_a_consistent_cache_also_reads_what_was_committed_meanwhile(cache, consistent, seen):
    await add(cache, "a")
    cache.consistent, cache.before_next_apply = consistent, lambda: add(cache, "late")
    assert await cache.current() == seen
