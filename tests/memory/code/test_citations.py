import pytest

from teamgraph_core.errors import Invalid
from tests.support.indexing import checkout_api, index, indexed

LIMITS = "def max_upload():\n    return 10\n\n\ndef max_users():\n    return 5\n"


def recalled(api, query="uploads are capped"):
    return api.memory_search(query=query, kinds=["note"])["hits"][0]


def test_a_note_says_on_every_recall_that_its_source_changed(deployment):
    project = indexed(deployment, {"limits.py": LIMITS})
    api = project.agent("dev")
    api.memory_save(text="Uploads are capped at 10 MB in limits.py")
    assert "stale" not in recalled(api)

    project.commit({"limits.py": LIMITS.replace("10", "20")})
    index(project)

    for hit in (recalled(api), recalled(api)):
        assert (hit["stale"], bool(hit["age"])) == ("limits.py changed", True)


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ({"limits.py": LIMITS.replace("5", "6")}, None),
        ({"limits.py": LIMITS.replace("\n", "\r\n")}, None),
        ({"limits.py": LIMITS.replace("10", "20")}, "limits.py#max_upload changed"),
        ({"limits.py": None, "caps.py": LIMITS}, "limits.py#max_upload moved to caps.py"),
        ({"limits.py": None}, "limits.py#max_upload is gone"),
    ],
)
def test_a_cited_symbol_is_stale_only_when_it_changes_itself(deployment, change, stale):
    project = indexed(deployment, {"limits.py": LIMITS})
    project.owner.memory_save(text="Uploads are capped by `max_upload`")

    project.commit(change)
    index(project)

    assert recalled(project.owner).get("stale") == stale


def test_an_uncommitted_edit_makes_a_note_stale_in_that_checkout_alone(deployment):
    project = indexed(deployment, {"limits.py": LIMITS})
    project.owner.memory_save(text="Uploads are capped in limits.py")

    project.write({"limits.py": "unlimited = True\n"})
    index(project)

    assert recalled(project.owner)["stale"] == "limits.py changed"
    assert "stale" not in recalled(checkout_api(project, project.root.parent))


def test_a_renamed_file_keeps_the_notes_that_cite_it(deployment):
    project = indexed(deployment, {"limits.py": LIMITS})
    note = project.owner.memory_save(text="Uploads are capped", cites=["limits.py"])

    project.commit({"limits.py": None, "caps.py": LIMITS})
    index(project)

    assert [each["id"] for each in project.owner.code_explore(target="caps.py")["cited_by"]] == [note["id"]]
    with pytest.raises(Invalid, match="No indexed file or symbol"):
        project.owner.memory_save(text="Users are capped", cites=["limits.py"])
