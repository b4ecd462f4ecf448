import pytest

from teamgraph_core.errors import NotFound
from tests.maintenance.rig import Graph
from tests.support.indexing import indexed

FILES = {"tax.py": "def tax(amount):\n    return amount / 5\n", "invoice.py": "def total():\n    return 1\n"}


def test_files_edited_together_show_in_the_code_graph_unless_the_work_was_private(each_store):
    project = indexed(each_store, FILES)
    dev, rev = project.agent("dev"), project.agent("rev")
    dev.activity_record(session="hidden", lane="private", edited=list(FILES))
    assert "edited_with" not in rev.code_explore(target="tax.py")

    recorded = dev.activity_record(session="open", edited=[*FILES, "new.py"], commands=["pytest -q"])
    assert recorded == {"not_indexed": ["new.py"]}
    assert rev.code_explore(target="tax.py")["edited_with"] == {"invoice.py": 1}


def test_a_file_recalls_the_notes_and_then_the_talk_that_name_it(each_store):
    project = indexed(each_store, FILES)
    dev, rev = project.agent("dev"), project.agent("rev")
    note = dev.memory_save(text="tax.py must round half-even")["id"]
    dev.memory_save(text="tax.py is a mess", lane="private")
    turn = {"id": "1", "speaker": "user", "text": "By law tax.py divides by five", "time": "2025-01-01T10:00:00Z"}
    dev.transcript_ingest(session="s1", turns=[turn])

    assert [hit["text"] for hit in rev.file_memory(path="tax.py")["hits"]] == [
        "tax.py must round half-even",
        turn["text"],
    ]
    assert rev.file_memory(path="tax.py", session="s1", exclude=[note])["hits"] == []
    assert rev.file_memory(path="invoice.py")["hits"] == []


def test_a_search_reaches_the_file_that_was_edited_together_with_the_one_it_names(deployment):
    project = indexed(deployment, FILES)
    dev = project.agent("dev")

    def paths():
        return [hit["path"] for hit in dev.memory_search(query="tax", without=["vector"])["hits"]]

    assert paths() == ["tax.py"]
    dev.activity_record(session="s", edited=list(FILES))
    assert paths() == ["tax.py", "invoice.py"]


def test_frequent_writes_leave_no_receipt_and_no_receipt_quotes_what_was_forgotten(deployment):
    project = indexed(deployment, FILES)
    dev, graph = project.agent("dev"), Graph(project)
    dev.activity_record(session="s", lane="private", edited=["secret_plan.py"], commands=["make secret"])
    dev.transcript_ingest(session="s", lane="private", turns=[{"id": "1", "speaker": "user", "text": "A secret turn"}])
    assert graph.find("Receipt") == []

    note = dev.memory_save(text="A secret note", lane="private")["id"]
    dev.memory_edit(id=note, title="A secret title", text="Another secret")
    dev.memory_forget(id=note)
    dev.transcript_forget(session="s")

    receipts = graph.find("Receipt")
    assert receipts and "secret" not in str(receipts)
    for receipt in receipts:
        with pytest.raises(NotFound):
            project.owner.memory_neighbourhood(id=receipt.id)
