import asyncio
import socket
from datetime import UTC, datetime

import pytest

from teamgraph_core.errors import Conflict, Invalid, Unavailable
from teamgraph_memory.store import open_store
from teamgraph_memory.store.neo4j.schema import MIGRATIONS
from teamgraph_memory.store.port import INDEXED, Commit, Edge, Node, Vector

pytestmark = pytest.mark.anyio


@pytest.fixture
def bus(on_neo4j):
    return on_neo4j


async def use_every_query(store, partition):
    files = [Node(f"f{n}", "File", dict.fromkeys(INDEXED, f"v{n}")) for n in range(300)]
    edges = [Edge(file.id, "DEPENDS_ON", "f0") for file in files]
    await store.commit(Commit(partition, files, edges, [Vector("f1", "model", "digest", b"1234")]))
    moved = [files[1], Node("f2", "Module", {})]
    await store.commit(Commit(partition, moved, delete_nodes=["f0"], delete_edges=[Edge("f1", "CALLS", "f2")]))
    await store.get(["f1"])
    await store.vectors(["f1"])
    await store.count(partition, "File")
    await store.nodes(partition)
    for where in ({}, {"lane": "x"}, {"path": None}, *({name: ["v1", "v2"], "lane": None} for name in INDEXED)):
        await store.find(partition, "File", where, limit=10)
    for direction in ("out", "in", "both"):
        await store.edges(["f1"], direction)
        await store.edges(["f1"], direction, ["DEPENDS_ON"], limit=5)
    await store.changes(partition, None)
    await store.partitions()
    await store.prune(partition, datetime.now(UTC))
    await store.drop(partition)


def operators(plan):
    yield plan["operator"]
    for side in ("lhs", "rhs"):
        if side in plan:
            yield from operators(plan[side])


async def test_no_query_scans_a_label_a_type_or_a_whole_index(store, tag, neo4j_server):
    for step in ("stop", "clear", "collect"):
        neo4j_server.query(f"CALL db.stats.{step}('QUERIES')")
    await use_every_query(store, tag)
    neo4j_server.query("MATCH (n:Note) RETURN count(n.text) AS a_scan_on_purpose")
    neo4j_server.query("CALL db.stats.stop('QUERIES')")

    ran = [row["data"] for row in neo4j_server.query("CALL db.stats.retrieve('QUERIES')")]

    scans = [each["query"] for each in ran if any("Scan" in name for name in operators(each["queryExecutionPlan"]))]
    assert scans == ["MATCH (n:Note) RETURN count(n.text) AS a_scan_on_purpose"]
    assert len(ran) > 30


async def test_hand_written_cypher_meets_real_labels_relationships_and_properties(store, tag, neo4j_server):
    nodes = [
        Node("c", "Constraint", {"title": f"No billing on {tag}", "severity": "breaking"}),
        Node("r", "Rule", {"title": "Before it was moved"}),
        Node("t", "Technology", {"name": tag, "version": "9"}),
    ]
    await store.commit(Commit(tag, nodes, [Edge("c", "APPLIES_TO", "t")]))
    await store.commit(Commit(tag, [Node("r", "DesignRule", {"detail": f"{tag} buttons are round"})]))

    related = neo4j_server.query(
        "MATCH (:Constraint {id: 'c', severity: 'breaking'})-[:APPLIES_TO]->(t:Technology) "
        "RETURN t.name + '@' + t.version AS tech"
    )
    searched = neo4j_server.query(
        "CALL db.index.fulltext.queryNodes('knowledge_search', $word) YIELD node "
        "RETURN labels(node)[0] AS type ORDER BY type",
        word=tag,
    )

    assert related == [{"tech": f"{tag}@9"}]
    assert searched == [{"type": "Constraint"}, {"type": "DesignRule"}]
    assert neo4j_server.query("MATCH (n:Rule {id: 'r'}) RETURN n") == []


async def test_the_check_gives_the_statement_that_restores_a_missing_constraint(store, neo4j_server):
    neo4j_server.query("DROP CONSTRAINT teamgraph_store")

    (problem,) = await store.check()
    neo4j_server.query(problem.partition("Run: ")[2])

    assert await store.check() == []


async def test_replicas_that_start_together_migrate_once(store, bus, neo4j_server):
    neo4j_server.query("MATCH (s:_Store) DELETE s")
    for rule in ("CONSTRAINT teamgraph_store", "INDEX teamgraph_tombstone", "INDEX knowledge_search"):
        neo4j_server.query(f"DROP {rule}")

    async def start_replica():
        async with open_store(bus) as replica:
            return await replica.count("nowhere", "Note")

    assert await asyncio.gather(*(start_replica() for _ in range(4))) == [0] * 4
    assert await store.check() == []
    assert neo4j_server.query("MATCH (s:_Store) RETURN s.migrations AS names") == [
        {"names": [migration.name for migration in MIGRATIONS]}
    ]


async def test_newer_data_is_refused(store, bus, neo4j_server):
    neo4j_server.query("MATCH (s:_Store) SET s.format = s.format + 1")
    try:
        with pytest.raises(Conflict, match="Upgrade Teamgraph"):
            async with open_store(bus):
                pass
    finally:
        neo4j_server.query("MATCH (s:_Store) SET s.format = s.format - 1")


async def test_the_routing_scheme_that_aura_uses_works(bus, neo4j_server, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", neo4j_server.env["NEO4J_URI"].replace("bolt", "neo4j"))

    async with open_store(bus) as store:
        assert await store.check() == []


@pytest.mark.parametrize("setting", ["NEO4J_PASSWORD", "NEO4J_DATABASE"])
async def test_a_wrong_setting_is_named(bus, monkeypatch, setting):
    monkeypatch.setenv(setting, "mistaken")

    async with open_store(bus) as store:
        assert setting in "".join(await store.check())


async def test_the_store_opens_while_neo4j_is_down_and_says_so(monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{refusing.getsockname()[1]}")
        async with open_store("our-bus") as store:
            with pytest.raises(Unavailable, match="cannot be reached"):
                await store.get(["a"])


@pytest.mark.parametrize("uri", ["127.0.0.1:1", "http://127.0.0.1:1", "bolt://neo4j:made-up-secret@127.0.0.1:1"])
async def test_a_malformed_uri_is_refused_without_being_repeated(monkeypatch, uri):
    monkeypatch.setenv("NEO4J_URI", uri)

    with pytest.raises(Invalid, match="NEO4J_URI must look like") as refusal:
        async with open_store("our-bus"):
            pass

    assert uri not in refusal.value.message
