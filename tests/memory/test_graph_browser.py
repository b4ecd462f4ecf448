import pytest

from teamgraph_core.errors import Forbidden, NotFound
from tests.support.indexing import index, indexed

FILES = {
    "tax.py": "def rate():\n    return 0.2\n\n\ndef tax(amount):\n    return amount * rate()\n",
    "cart.py": "x = 1\n",
}


def around(api, node, **arguments):
    return api.memory_neighbourhood(id=node["id"], **arguments)


def neighbours(api, node):
    return {(each["label"], each["caption"]): each for each in around(api, node)["neighbours"]}


def test_a_walk_leads_from_a_note_through_the_code_and_shows_only_what_the_person_may_see(each_store):
    project = indexed(each_store, FILES)
    owner, dev = project.owner, project.agent("dev")
    note = dev.memory_save(text="Tax is rounded once", title="Rounding", cites=["tax.py#tax"])
    private = dev.memory_save(text="I doubt it", lane="private", cites=["tax.py#tax"])
    dev.activity_record(session="quiet", lane="private", edited=list(FILES))

    assert "Tax is rounded once" in around(owner, note)["node"]["text"]
    tax = neighbours(owner, note)["Function", "tax"]
    near = neighbours(owner, tax)
    assert {label for label, _ in near} == {"Note", "Function", "File", "Module", "Chunk"}
    assert {"source": tax["id"], "type": "CALLS", "target": near["Function", "rate"]["id"]} in around(owner, tax)[
        "edges"
    ]
    assert private["id"] not in str(around(owner, tax))
    assert not around(owner, tax, limit=len(near))["more"], "a hidden neighbour is not even counted"
    assert {label for label, _ in neighbours(owner, near["File", "tax.py"])} == {"Function", "Module", "Chunk"}

    for asker, node in ((owner, private), (owner, {"id": "nothing"}), (each_store.project().owner, note)):
        with pytest.raises(NotFound, match="that you may see"):
            around(asker, node)
    with pytest.raises(Forbidden):
        around(dev, note)


def test_a_crowded_node_comes_in_parts_with_each_relationship_in_the_first(each_store):
    project = indexed(each_store, {"many.py": "".join(f"def f{number}(): pass\n" for number in range(130))})
    note = project.owner.memory_save(text="Generated", cites=["many.py"])
    file = neighbours(project.owner, note)["File", "many.py"]

    first = around(project.owner, file, limit=3)
    known = [each["id"] for each in first["neighbours"]]
    rest = around(project.owner, file, limit=200, known=known)

    assert ({edge["type"] for edge in first["edges"]}, first["more"]) == ({"CITES", "DEFINED_IN", "PART_OF"}, True)
    everything = first["neighbours"] + rest["neighbours"]
    assert sum(each["label"] == "Function" for each in everything) == 130
    assert ({edge["source"] for edge in rest["edges"]}, rest["more"]) == ({each["id"] for each in everything}, False)


def test_a_topic_is_as_private_as_its_notes(project):
    dev = project.agent("dev")
    shared = dev.memory_save(text="A plan for the [[merger]]")
    dev.memory_save(text="A doubt about the [[merger]]", lane="private")
    topic = neighbours(project.owner, shared)["Topic", "merger"]
    assert [each["id"] for each in around(project.owner, topic)["neighbours"]] == [shared["id"]]

    dev.memory_forget(id=shared["id"])
    with pytest.raises(NotFound):
        around(project.owner, topic)


def test_another_checkouts_edits_stay_hidden(deployment):
    project = indexed(deployment, FILES)
    project.write({"draft.py": "def unfinished(): pass\n"})
    index(project)
    hit = project.owner.memory_search(query="unfinished", path="draft.py")["hits"][0]
    assert ("Function", "unfinished") in neighbours(project.owner, hit)

    project.owner.client.checkout = ""
    with pytest.raises(NotFound):
        around(project.owner, hit)
