import json

import pytest

from teamgraph_memory.store.port import ORGANISATION, Node
from tests.maintenance.rig import Graph, by_step, run_cycle
from tests.support.indexing import found, index, indexed
from tests.support.waiting import eventually

FILES = {
    "rates.py": "def tax():\n    return 'oldrate'\n",
    "bill.py": "from rates import tax\n\ndef bill():\n    return tax()\n",
    "web.py": "from bill import bill\n\ndef page():\n    return bill()\n",
    "gone.py": "def obsolete():\n    pass\n",
}
TURN = {"id": "1", "speaker": "user", "text": "The audit is on Thursday", "time": "2030-01-01T00:00:00Z"}


def texts(api, query):
    hits = api.memory_search(query=query, kinds=["note", "conversation"], without=["vector"])["hits"]
    return [hit["text"] for hit in hits]


def callers(api, target):
    return [spot["name"] for spot in api.code_explore(target=target, question="callers")["callers"]]


def test_one_cycle_mends_six_kinds_of_damage_and_a_second_changes_nothing(each_store):
    project = each_store.project(files=FILES)
    graph, dev, rev = Graph(project), project.agent("dev"), project.agent("rev")
    dev.memory_save(text="My draft prices are secret", lane="private")
    dev.memory_save(text="Refunds go through `refund_order`")
    dev.memory_save(text="A ghost of a note")
    dev.transcript_ingest(session="s", lane="private", turns=[TURN])
    index(project, vectors=True)
    bill, turn = graph.one("Chunk", path="bill.py"), graph.one("Turn")

    # 1. A deleted file left its nodes behind.
    project.commit({"gone.py": None})
    graph.commit(delete_nodes=[graph.one("Outline", path="gone.py").id])
    # 2. Files changed, and nobody indexed them.
    project.commit({"rates.py": "def tax():\n    return 'newrate'\n", "refund.py": "def refund_order():\n    pass\n"})
    # 3. A call lost its edge, and the note on refunds names a function that was not there yet.
    graph.commit(delete_edges=graph.edges(graph.one("Function", name="page"), "CALLS"))
    # 4. A private note lost its lane, a turn its lane and its session, and a topic is nobody's.
    graph.edit(graph.one("Note", lane="private:dev"), lane=None)
    graph.edit(turn, lane="shared")
    graph.commit(delete_nodes=[graph.one("Session").id], nodes=[Node(f"topic-{project.id}", "Topic", {"name": "x"})])
    # 5. The store lost a vector.
    graph.lose_vector(bill)
    # 6. The index holds a note that the store does not.
    graph.lose_node(graph.one("Note", text="A ghost of a note"))
    assert (found(rev, "obsolete"), found(rev, "newrate"), callers(rev, "bill.py#bill")) == (["gone.py"], [], [])
    assert (len(texts(rev, "secret")), len(texts(rev, "audit"))) == (1, 1)

    [report] = json.loads(project.cli("maintain", "--json").stdout)["reports"]

    assert by_step(report["cycle"], "changed") == {
        "clean_up": {"leftovers_removed": 4},
        "reindex": {"files_indexed": 2},
        "link": {"code_links": 1, "mentions_linked": 1},
        "repair": {"scopes_repaired": 2, "origins_restored": 1, "orphans_removed": 1},
        "embed": {"lost_vectors": 1},
        "check": {"indexes_rebuilt": 1},
    }
    assert by_step(report["cycle"], "checked")["check"]["lanes"] == 3
    assert (found(rev, "obsolete"), found(rev, "newrate"), callers(rev, "bill.py#bill")) == ([], ["rates.py"], ["page"])
    assert rev.code_explore(target="refund_order")["cited_by"][0]["text"].startswith("Refunds")
    assert [len(texts(api, word)) for api in (rev, dev) for word in ("secret", "audit")] == [0, 0, 1, 1]
    assert (len(graph.edges(turn, "IN_SESSION")), graph.find("Topic")) == (1, [])
    assert len(graph.vector(bill).values) > 4

    revision, second = graph.revision(), run_cycle(project.owner)

    assert (by_step(second, "changed"), by_step(second, "problems"), graph.revision()) == ({}, {}, revision)


DAMAGE = {
    "chunk lost": lambda graph: graph.commit(delete_nodes=[graph.one("Chunk", path="rates.py").id]),
    "symbol lost": lambda graph: graph.commit(delete_nodes=[graph.one("Function", name="tax").id]),
    "file lost": lambda graph: graph.commit(delete_nodes=[graph.one("File", path="rates.py").id]),
    "outline lost": lambda graph: graph.lose_node(graph.one("Outline", path="rates.py")),
    "text altered": lambda graph: graph.edit(graph.one("Chunk", path="rates.py"), text="vandalised"),
    "scope altered": lambda graph: graph.edit(graph.one("Chunk", path="rates.py"), checkout="elsewhere"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_file_that_is_damaged_in_the_graph_is_indexed_again(deployment, damage):
    project = indexed(deployment, FILES)
    DAMAGE[damage](Graph(project))

    cycle = run_cycle(project.owner)

    assert (by_step(cycle, "changed")["reindex"], by_step(cycle, "problems")) == ({"files_indexed": 1}, {})
    assert (found(project.owner, "oldrate"), callers(project.owner, "tax")) == (["rates.py"], ["bill"])


def test_linking_a_note_to_new_code_keeps_its_warning_about_the_old(deployment):
    project = indexed(deployment, FILES)
    note = project.owner.memory_save(text="rates.py feeds `refund_order`")
    project.commit({"rates.py": "levy = 1\n", "refund.py": "def refund_order():\n    pass\n"})

    assert by_step(run_cycle(project.owner), "changed")["link"] == {"mentions_linked": 1}

    assert project.owner.memory_get(id=note["id"])["stale"] == "rates.py changed"


def test_the_probe_notices_a_lane_whose_index_no_longer_matches_its_text(project):
    dev, graph = project.agent("dev"), Graph(project)
    dev.memory_save(text="Invoices round half-even", lane="private")
    assert texts(dev, "invoices")
    eventually(lambda: graph.vector(graph.one("Note")))
    graph.garble(graph.one("Note"))

    cycle = run_cycle(project.owner)

    assert (by_step(cycle, "changed")["check"], texts(dev, "garbled")) == ({"indexes_rebuilt": 1}, ["garbled"])
    assert by_step(cycle, "problems") == {}


def test_what_cannot_be_mended_is_reported_without_its_text(deployment):
    project = indexed(deployment, FILES, '[project]\nlanes = ["legal"]')
    graph = Graph(project)
    project.owner.memory_save(text="The contract ends in May", lane="legal")
    blank = project.owner.memory_save(text="Soon to be blank")["id"]
    graph.edit(graph.one("Note", lane="shared"), text=None)
    project.apply("")

    output = project.cli("maintain", status=1).stdout

    assert f"Problem: {blank} has lost its text" in output
    assert "Note: The lane legal holds entries, and nobody reads it" in output
    assert "contract" not in output


@pytest.mark.usefixtures("no_knowledge_left")
def test_an_old_receipt_expires_and_a_recent_one_still_answers_a_retry(project):
    def decide(title):
        return project.owner.client.call("knowledge_decide", {"title": title, "reasoning": "So"}, key=title)["id"]

    def receipts(id):
        return [node for node in graph.find("Receipt") if f'"id":"{id}"' in node.props["reply"]]

    graph, old, recent = Graph(project, ORGANISATION), decide("Ship on Mondays"), decide("Bill in euros")
    graph.edit(*receipts(old), time="2020-01-01T00:00:00+00:00")

    assert by_step(run_cycle(project.owner), "expired") == {"clean_up": {"receipts": 1}}

    assert (len(receipts(old)), len(receipts(recent))) == (0, 1)
    assert decide("Bill in euros") == recent
    assert project.owner.memory_get(id=old)["title"] == "Ship on Mondays"
