import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from teamgraph_core.errors import Conflict, Invalid, NotFound, TooLarge
from tests.support.indexing import index, indexed


def texts(api, query, **filters):
    return [hit["text"] for hit in api.memory_search(query=query, kinds=["note"], **filters)["hits"]]


def test_a_note_is_saved_edited_and_forgotten_under_one_id(each_store):
    dev = each_store.project().agent("dev")
    id = dev.tool("memory_save", text="cache lives 5 minutes").structured_content["id"]
    assert dev.memory_edit(id=id, text="cache lives 9 hours")["id"] == id
    dev.memory_edit(id=id, tags="#perf")

    note = dev.memory_get(id=id)
    assert (note["text"], note["tags"], note["author"]) == ("cache lives 9 hours", ["perf"], "dev")
    assert texts(dev, "hours") == texts(dev, "cache", tags=["perf"]) == ["cache lives 9 hours"]
    assert "cache lives 5 minutes" not in texts(dev, "minutes")

    dev.memory_forget(id=id)
    assert texts(dev, "cache") == []
    with pytest.raises(NotFound):
        dev.memory_get(id=id)


def test_a_retry_neither_duplicates_a_note_nor_brings_it_back(project):
    dev, key = project.agent("dev"), uuid.uuid4().hex

    def save(_=None):
        return dev.client.call("memory_save", {"text": "Invoices round half-even"}, key=key)["id"]

    with ThreadPoolExecutor(8) as pool:
        (id,) = set(pool.map(save, range(8)))
    assert len(dev.memory_notes()["notes"]) == 1
    for _ in range(2):
        assert dev.client.call("memory_forget", {"id": id}, key=key) == {"forgotten": id}
    with pytest.raises(Conflict, match="forgotten since"):
        save()


def test_links_hold_whichever_note_is_written_first(each_store):
    dev = each_store.project().agent("dev")
    billing = dev.memory_save(title="Billing", text="Rounds as [[Tax Rules]] says. Not a link: `[[ -f x ]]`")["id"]
    assert dev.memory_get(id=billing)["links"] == [{"title": "tax rules", "label": "wikilink"}]

    tax = dev.memory_save(title="Tax rules", text="Half-even.", links=[{"to": "Billing", "label": "used by"}])["id"]
    note = dev.memory_get(id="tax  RULES")
    assert note["links"] == [{"id": billing, "title": "Billing", "label": "used by"}]
    assert note["backlinks"] == [{"id": billing, "title": "Billing", "label": "wikilink"}]

    dev.memory_edit(id=billing, text="Rounds down.")
    assert "backlinks" not in dev.memory_get(id=tax)


def test_a_fact_holds_until_it_is_superseded_and_then_is_history(each_store):
    dev = each_store.project().agent("dev")
    first = dev.memory_save(text="billing uses Postgres", valid_from="2020-01-01")["id"]
    dev.memory_save(text="billing uses Redis for locks")
    assert sorted(texts(dev, "billing uses")) == ["billing uses Postgres", "billing uses Redis for locks"]

    second = dev.memory_save(text="billing uses MySQL", supersedes=first, valid_from="2024-06-01")["id"]
    assert sorted(texts(dev, "billing uses")) == ["billing uses MySQL", "billing uses Redis for locks"]
    assert texts(dev, "billing uses", as_of="2023-01-01") == ["billing uses Postgres"]
    assert dev.memory_get(id=first)["superseded_by"] == second
    with pytest.raises(Conflict, match=second):
        dev.memory_save(text="billing uses paper", supersedes=first)


def test_a_note_says_when_the_code_it_cites_changes_or_goes(each_store):
    project = indexed(each_store, {"limits.py": "def most_rows():\n    return 10\n"})
    dev = project.agent("dev")
    id = dev.memory_save(text="Exports stop at ten rows", cites=["limits.py"])["id"]
    assert "stale" not in dev.memory_get(id=id)

    project.commit({"limits.py": "def most_rows():\n    return 99\n"})
    index(project)
    for _ in range(2):
        (hit,) = dev.memory_search(query="exports stop", kinds=["note"])["hits"]
        assert "limits.py" in hit["stale"]
        assert hit["age"]

    dev.memory_edit(id=id, text="Exports stop at 99 rows")
    assert "stale" not in dev.memory_get(id=id)
    project.commit({"limits.py": None})
    index(project)
    assert "limits.py" in dev.memory_get(id=id)["stale"]


def test_the_journal_gathers_a_days_entries(each_store):
    dev = each_store.project().agent("dev")
    first = dev.memory_save(text="Shipped refunds", journal=True)["id"]
    day = dev.memory_get(id=first)["journal"]
    assert "Shipped refunds" in dev.memory_get(id=f"journal:{day}")["text"]
    assert "no entry" in dev.memory_get(id="journal:2001-01-01")["text"]
    with pytest.raises(Invalid, match="not a date"):
        dev.memory_get(id="journal:yesterday")


@pytest.mark.parametrize(
    ("arguments", "error", "explanation"),
    [
        ({"text": " "}, Invalid, "must not be empty"),
        ({"text": "x" * 100_001}, TooLarge, "100000"),
        ({"text": "x", "namespaces": "qa"}, Invalid, "unknown argument 'namespaces'"),
        ({"text": "x", "lane": "shraed"}, Invalid, "Did you mean 'shared'"),
        ({"text": "x", "links": ["nothing"]}, NotFound, "nothing"),
        ({"text": "x", "cites": ["../outside.txt"]}, (Invalid, NotFound), "outside.txt"),
        ({"text": "x", "valid_from": "2024-02-01", "valid_until": "2024-01-01"}, Invalid, "lies before"),
        ({"text": "x", "valid_from": "soon"}, Invalid, "valid_from"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_save_is_explained_and_writes_nothing(project, arguments, error, explanation):
    dev = project.agent("dev")
    with pytest.raises(error, match=explanation):
        dev.memory_save(**arguments)
    assert dev.memory_notes()["notes"] == []


def test_the_longest_note_is_kept_whole(project):
    dev, text = project.agent("dev"), "é" * 100_000
    assert dev.memory_get(id=dev.memory_save(text=text)["id"])["text"] == text


def test_export_writes_a_vault_and_keeps_what_a_person_changed_there(project, tmp_path):
    dev = project.agent("dev")
    dev.memory_save(title="a/b: rules", text="Half-even.", tags=["two words"])
    gone = dev.memory_save(title="../Billing", text="See [[a/b: rules]].")["id"]
    dev.memory_save(text="Only mine", lane="private")
    dev.memory_save(text="Shipped refunds", journal=True)

    project.cli("export", tmp_path)
    assert sorted(file.name for file in tmp_path.glob("*.md")) == ["Billing.md", "a b rules.md"]
    assert "[[a b rules|a/b: rules]]" in (tmp_path / "Billing.md").read_text()
    properties = yaml.safe_load((tmp_path / "a b rules.md").read_text().split("---\n")[1])
    assert (properties["aliases"], properties["tags"]) == (["a/b: rules"], ["two-words"])
    assert "Shipped refunds" in next(tmp_path.glob("Journal/*.md")).read_text()

    (tmp_path / "a b rules.md").write_text("My own words")
    dev.memory_forget(id=gone)
    assert json.loads(project.cli("export", tmp_path, "--json").stdout)["left_alone"] == ["a b rules.md"]
    assert [file.read_text() for file in tmp_path.glob("*.md")] == ["My own words"]
