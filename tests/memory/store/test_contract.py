"""What every adapter promises. Each test runs on SQLite and on Neo4j."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from teamgraph_core.errors import Conflict, Invalid, TooLarge
from teamgraph_memory.store import open_store
from teamgraph_memory.store.commits import MAX_KEY_BYTES
from teamgraph_memory.store.port import INDEXED, Commit, Cursor, CursorExpired, Edge, Node, PreconditionFailed, Vector

pytestmark = pytest.mark.anyio


def note(id, **props):
    return Node(id, "Note", props)


def notes(*ids):
    return [note(id) for id in ids]


def ids(nodes):
    return [node.id for node in nodes]


def vector(node, values=b"\0\0\x80?"):
    return Vector(node, "model", "digest", values)


def soon():
    return datetime.now(UTC) + timedelta(seconds=1)


async def read_feed(store, partition, cursor=None, limit=2000):
    pages = [await store.changes(partition, cursor, limit=limit)]
    while pages[-1].more:
        pages.append(await store.changes(partition, pages[-1].cursor, limit=limit))
    return pages


async def head(store, partition):
    return (await read_feed(store, partition))[-1].cursor


async def test_properties_come_back_as_they_were_put(store, tag):
    props = {
        "text": "支付 'quoted' \"too\" \\ `MATCH` $x\r\n\0 🙂",
        "version": "1.2",
        "label": "own",
        "partition": "own",
        "count": 2**63 - 1,
        "score": 0.1,
        "done": False,
        "tags": ["a", "b"],
        "none": [],
    }
    revision = await store.commit(Commit(tag, [note("a'\"`b", absent=None, **props)]))

    found = await store.get(["a'\"`b", "missing"])

    assert found == {"a'\"`b": Node("a'\"`b", "Note", props, tag, revision)}
    assert found["a'\"`b"].props["done"] is False


async def test_a_put_replaces_label_and_properties_and_keeps_edges_and_vector(store, tag):
    await store.commit(Commit(tag, [note("a", old=1, path="x"), note("b")], [Edge("a", "CITES", "b")], [vector("a")]))
    revision = await store.commit(Commit(tag, [Node("a", "Rule", {"new": 2})]))

    assert await store.find(tag, "Rule") == [Node("a", "Rule", {"new": 2}, tag, revision)]
    assert ids(await store.find(tag, "Note")) == ["b"]
    assert await store.find(tag, "Rule", {"path": "x"}) == []
    assert await store.edges(["a"]) == [Edge("a", "CITES", "b")]
    assert await store.vectors(["a", "b"]) == {"a": vector("a")}


async def test_deleting_a_node_takes_its_edges_and_vector_even_if_it_is_put_again(store, tag):
    edges = [Edge("a", "NEXT", "b"), Edge("b", "NEXT", "c"), Edge("a", "NEXT", "c")]
    await store.commit(Commit(tag, notes("a", "b", "c"), edges, [vector("b")]))
    cursor = await head(store, tag)

    await store.commit(Commit(tag, notes("b"), delete_nodes=["b", "b", "never"]))

    assert await store.edges(["a", "b", "c"], "both") == [Edge("a", "NEXT", "c")]
    assert await store.vectors(["b"]) == {}
    changes = await store.changes(tag, cursor)
    assert (sorted(changes.changed), list(changes.deleted)) == (["a", "b"], [])


async def test_edges_and_vectors_of_missing_nodes_are_dropped(store, tag):
    await store.commit(Commit(tag, notes("a"), [Edge("a", "NEXT", "x"), Edge("x", "NEXT", "a")], [vector("x")]))
    await store.commit(Commit(tag, notes("x")))

    assert await store.edges(["a"], "both") == []
    assert await store.vectors(["x"]) == {}


async def test_the_last_of_repeated_items_wins_and_a_retry_duplicates_nothing(store, tag):
    edges = [Edge("a", "NEXT", "a", {"n": 1, "old": True}), Edge("a", "NEXT", "a", {"n": 2})]
    change = Commit(tag, [note("a", n=1), note("a", n=2)], edges, [vector("a"), vector("a", b"last")])
    await store.commit(Commit(tag, notes("a"), edges[:1]))
    await store.commit(change)
    await store.commit(change)

    assert [node.props for node in await store.find(tag, "Note")] == [{"n": 2}]
    assert await store.edges(["a"], "both") == edges[1:]
    assert await store.vectors(["a"]) == {"a": vector("a", b"last")}


async def test_edges_are_listed_by_direction_and_type_across_partitions(store, tag):
    cites, follows, back = Edge("a", "CITES", "far"), Edge("a", "NEXT", "b", {"w": 0.5}), Edge("b", "NEXT", "a")
    await store.commit(Commit(f"{tag}-other", notes("far")))
    await store.commit(Commit(tag, notes("a", "b"), [back, follows, cites]))

    assert await store.edges(["a"]) == [cites, follows]
    assert await store.edges(["a", "far"], "in") == [cites, back]
    assert await store.edges(["a", "b", "a"], "both", ["NEXT", "UNUSED"]) == [follows, back]
    assert await store.edges(["a"], "both", limit=2) == [cites, follows]
    assert await store.edges([]) == []

    await store.commit(Commit(tag, delete_edges=[Edge("a", "NEXT", "b")]))
    assert await store.edges(["a"], "both") == [cites, back]


@pytest.mark.parametrize("name", [*INDEXED, "lane"])
async def test_find_matches_a_value_any_of_a_list_or_absence(store, tag, name):
    values = {"a": "qa-web", "b": "qa_web", "c": "qa", "d": None, "e": 7, "f": ["qa"]}
    await store.commit(Commit(tag, [note(id, **{name: value}) for id, value in values.items()]))
    await store.commit(Commit(tag, [Node("file", "File", {name: "qa"})]))
    await store.commit(Commit(f"{tag}-other", [note("far", **{name: "qa"})]))

    async def matching(wanted):
        return "".join(ids(await store.find(tag, "Note", {name: wanted})))

    assert await matching("qa") == "c"
    assert await matching(["qa_web", "qa-web", "qa-web"]) == "ab"
    assert await matching(None) == "d"
    assert await matching([None, "qa"]) == "cd"
    assert await matching(7) == "e"
    assert await matching("7") == await matching("QA") == await matching([]) == ""


async def test_find_combines_conditions_and_pages_in_id_order(store, tag):
    await store.commit(Commit(tag, [note(id, path="p", open=id != "b") for id in ("é", "b", "a", "Z", "c")]))

    for where in ({"open": True}, {"open": True, "path": "p"}):
        assert ids(await store.find(tag, "Note", where, limit=2)) == ["Z", "a"]
        assert ids(await store.find(tag, "Note", where, after="a", limit=2)) == ["c", "é"]
    assert (await store.count(tag, "Note"), await store.count(tag, "File")) == (5, 0)


async def test_a_failed_precondition_writes_nothing(store, tag):
    version = await store.commit(Commit(tag, notes("a", "b"), expect={"a": 0}))
    await store.commit(Commit(tag, edges=[Edge("a", "NEXT", "b")], vectors=[vector("a")]))
    cursor = await head(store, tag)

    for expect in ({"a": 0}, {"a": version + 1}, {"missing": version}):
        with pytest.raises(PreconditionFailed):
            await store.commit(Commit(tag, notes("c"), delete_nodes=["b"], expect=expect))

    assert ids(await store.nodes(tag)) == ["a", "b"]
    assert await store.commit(Commit(tag, notes("a"), expect={"a": version})) == cursor.revision + 1


@pytest.mark.parametrize(
    "bad",
    [
        Node("x", "Note`) DETACH DELETE n //", {}),
        note("x", nested={"a": 1}),
        note("x", mixed=[1, "a"]),
        note("x", holes=["a", None]),
        note("x", number=float("nan")),
        note("x", number=2**63),
        note("x", _version=1),
        Node("x", "Note", {"id": "y"}),
        note(""),
    ],
)
async def test_what_one_database_cannot_hold_is_refused_by_both(store, tag, bad):
    with pytest.raises(Invalid):
        await store.commit(Commit(tag, [note("good"), bad]))

    assert tag not in await store.partitions()


async def test_indexed_values_are_held_up_to_the_stated_limit(store, tag):
    longest = "k" * MAX_KEY_BYTES
    await store.commit(Commit(tag, [note(longest, path=longest, text="t" * 2_000_000)]))

    assert ids(await store.find(tag, "Note", {"path": longest})) == [longest]
    with pytest.raises(TooLarge, match="4096 bytes"):
        await store.commit(Commit(tag, [note("x", name=longest + "k")]))


async def test_a_commit_cannot_change_another_partition(store, tag):
    other = f"{tag}-other"
    await store.commit(Commit(other, [note("far", text="theirs")]))
    await store.commit(Commit(tag, notes("a")))

    for change in (
        Commit(tag, notes("far")),
        Commit(tag, delete_nodes=["far"]),
        Commit(tag, edges=[Edge("far", "NEXT", "a")]),
        Commit(tag, vectors=[vector("far")]),
    ):
        with pytest.raises(Invalid, match="another partition"):
            await store.commit(change)

    assert await store.nodes(other) == [Node("far", "Note", {"text": "theirs"}, other, 1)]


async def test_two_replicas_that_read_decide_and_commit_lose_no_update(store, bus, tag):
    await store.commit(Commit(tag, [note("counter", n=0)]))

    async def add_one(replica):
        while True:
            (seen,) = (await replica.get(["counter"])).values()
            try:
                return await replica.commit(
                    Commit(tag, [note("counter", n=seen.props["n"] + 1)], expect={"counter": seen.version})
                )
            except PreconditionFailed:
                continue

    async with open_store(bus) as second:
        revisions = await asyncio.gather(*map(add_one, [store, second] * 6))

    assert sorted(revisions) == list(range(2, 14))
    assert (await store.get(["counter"]))["counter"].props == {"n": 12}


async def test_a_reader_that_follows_concurrent_writers_sees_each_acknowledged_write(store, bus, tag):
    async def write_then_look(reader, name):
        cursor, seen = None, set()
        for id in (f"{name}{number}" for number in range(8)):
            await store.commit(Commit(tag, notes(id)))
            embedding = asyncio.create_task(store.commit(Commit(tag, vectors=[vector(id)])))
            pages = await read_feed(reader, tag, cursor)
            await embedding
            cursor = pages[-1].cursor
            seen.update(id for page in pages for id in page.changed)
            assert id in seen

    async with open_store(bus) as reader:
        await asyncio.gather(*(write_then_look(reader, name) for name in "abc"))


async def test_partitions_that_link_to_each_other_commit_at_the_same_time(store, tag):
    other = f"{tag}-other"
    await asyncio.gather(store.commit(Commit(tag, notes("a"))), store.commit(Commit(other, notes("b"))))

    await asyncio.gather(
        *(
            store.commit(Commit(partition, notes(source), [Edge(source, f"KIND_{number}", target)]))
            for number in range(5)
            for partition, source, target in ((tag, "a", "b"), (other, "b", "a"))
        )
    )

    assert len(await store.edges(["a"], "both")) == 10


async def test_the_feed_reports_each_kind_of_change(store, tag):
    cursor = await head(store, tag)
    steps = [
        (Commit(tag, notes("a", "b", "c")), "abc", ""),
        (Commit(tag, edges=[Edge("a", "NEXT", "b"), Edge("c", "NEXT", "a")]), "ac", ""),
        (Commit(tag, vectors=[vector("b")]), "b", ""),
        (Commit(tag, delete_edges=[Edge("c", "NEXT", "a")]), "c", ""),
        (Commit(tag, delete_nodes=["b"]), "a", "b"),
        (Commit(f"{tag}-other", notes("far")), "", ""),
    ]
    for change, changed, deleted in steps:
        await store.commit(change)
        changes = await store.changes(tag, cursor)
        assert (sorted(changes.changed), list(changes.deleted), changes.more) == ([*changed], [*deleted], False)
        cursor = changes.cursor


async def test_the_feed_pages_by_whole_revisions(store, tag):
    for batch in ("abc", "d", "e", "f"):
        await store.commit(Commit(tag, notes(*batch)))

    pages = await read_feed(store, tag, limit=2)

    assert [sorted(page.changed) for page in pages] == [["a", "b", "c"], ["d", "e"], ["f"]]


async def test_pruning_expires_only_cursors_that_missed_a_deletion(store, tag):
    await store.commit(Commit(tag, notes("a", "b")))
    behind = await head(store, tag)
    await store.commit(Commit(tag, delete_nodes=["b"]))
    current = await head(store, tag)

    assert await store.prune(tag, datetime.now(UTC) - timedelta(days=1)) == 0
    assert list((await store.changes(tag, behind)).deleted) == ["b"]
    assert await store.prune(tag, soon()) == 1

    assert (await store.changes(tag, current)).cursor == current
    with pytest.raises(CursorExpired):
        await store.changes(tag, behind)


async def test_a_rebuild_pages_through_revisions_behind_the_horizon_and_hears_of_new_deletions(store, tag):
    for id in "abcd":
        await store.commit(Commit(tag, notes(id)))
    await store.commit(Commit(tag, delete_nodes=["d"]))
    await store.prune(tag, soon())

    first = await store.changes(tag, None, limit=1)
    await store.commit(Commit(tag, delete_nodes=["a"]))
    pages = [first, *await read_feed(store, tag, first.cursor, limit=1)]

    assert [id for page in pages for id in page.changed] == ["a", "b", "c"]
    assert [id for page in pages for id in page.deleted] == ["a"]


async def test_a_cursor_of_another_epoch_or_from_the_future_expires(store, tag):
    await store.commit(Commit(tag, notes("a")))
    cursor = await head(store, tag)
    with pytest.raises(CursorExpired):
        await store.changes(tag, Cursor(cursor.epoch, cursor.revision + 1))

    await store.renew_epoch(tag)

    with pytest.raises(CursorExpired):
        await store.changes(tag, cursor)


async def test_dropping_a_partition_leaves_the_others_and_starts_a_new_epoch(store, tag):
    other = f"{tag}-other"
    many = [f"n{number}" for number in range(5100)]
    await store.commit(Commit(tag, notes("a", *many), vectors=[vector("a")]))
    await store.commit(Commit(other, notes("far"), [Edge("far", "CITES", "a")]))
    cursor = await head(store, tag)

    await store.drop(tag)

    assert {tag, other} & {*await store.partitions()} == {other}
    assert (list(await store.get([*many, "far"])), await store.edges(["far"])) == (["far"], [])
    await store.commit(Commit(tag, notes("a")))
    assert await store.vectors(["a"]) == {}
    with pytest.raises(CursorExpired):
        await store.changes(tag, cursor)


async def test_a_partition_is_listed_page_by_page_with_every_label(store, tag):
    await store.commit(Commit(tag, [note("c"), Node("a", "File", {}), Node("d", "Rule", {})]))
    await store.commit(Commit(f"{tag}-other", notes("b")))

    assert ids(await store.nodes(tag, limit=2)) == ["a", "c"]
    assert ids(await store.nodes(tag, after="c", limit=2)) == ["d"]


async def test_a_second_bus_is_refused_until_it_is_named_on_purpose(store, bus, tag, monkeypatch):
    await store.commit(Commit(tag, notes("a")))
    monkeypatch.setenv("TEAMGRAPH_STORE_REBIND", "some-third-bus")
    with pytest.raises(Conflict, match="TEAMGRAPH_STORE_REBIND=second-bus"):
        async with open_store("second-bus"):
            pass

    monkeypatch.setenv("TEAMGRAPH_STORE_REBIND", "second-bus")
    async with open_store("second-bus") as moved:
        assert ids(await moved.nodes(tag)) == ["a"]
    with pytest.raises(Conflict, match="belongs to the bus of deployment second-bus"):
        async with open_store(bus):
            pass


async def test_a_sound_store_reports_no_problem(store):
    assert await store.check() == []
