"""The index is derived from the store: it follows every write, and can be lost at any time."""

import random
import shutil

import pytest

from teamgraph_memory.persistence.ids import digest
from tests.support.indexing import index, indexed
from tests.support.searching import search, turns
from tests.support.waiting import eventually


def snapshots(deployment):
    return set(deployment.home.glob("index/*/*/snapshot.npz"))


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    # A byte of an array: much of so small an archive is zip headers, some of which are never read.
    content[content.index(b"tax.py")] ^= 0xFF
    file.write_bytes(content)


DAMAGE = {
    "none": lambda file: None,
    "missing": lambda file: shutil.rmtree(file.parent),
    "empty": lambda file: file.write_bytes(b""),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:-200]),
    "changed": flip_a_byte,
}


def test_a_damaged_or_missing_index_is_rebuilt(wordy):
    def ranking(agent):
        return [(hit["id"], hit["score"]) for hit in agent.memory_search(query="round the invoices")["hits"]]

    cases = []
    for damage in DAMAGE.values():
        project = indexed(wordy, {"tax.py": "def invoice_total(x):\n    return round(x)\n"})
        agent = project.agent("dev")
        agent.memory_save(text="Invoices round half-even")
        cases.append((damage, digest(project.id), agent, ranking(agent)))
    wordy.stop("memory")
    for damage, folder, *_ in cases:
        damage(*wordy.home.glob(f"index/*/{folder}/snapshot.npz"))
    wordy.start("memory")

    for *_, agent, before in cases:
        assert len(before) == 2
        assert ranking(agent) == before
    assert wordy.log("memory").count("Rebuilding the search index") == 3


def test_writes_after_the_last_snapshot_survive_a_crash(wordy, agent):
    before = snapshots(wordy)
    kept = agent.memory_save(text="The cache lives 5 minutes")["id"]
    forgotten = agent.memory_save(text="The cache is cold")["id"]
    assert len(search(agent, "cache")) == 2
    agent.memory_forget(id=forgotten)
    eventually(lambda: snapshots(wordy) - before)
    agent.memory_edit(id=kept, text="The cache lives 9 hours")
    wordy.kill("memory")
    wordy.start("memory")
    assert search(agent, "cache") == ["The cache lives 9 hours"]
    assert search(agent, "minutes cold") == []


def test_after_many_edits_the_index_ranks_like_a_new_one(wordy):
    project, chance = wordy.project(), random.Random(1)
    agent, words, notes = project.agent("dev"), ["alder", "birch", "cedar", "fir", "hazel", "larch"], {}
    for _ in range(60):
        text, note = " ".join(chance.choices(words, k=chance.randint(1, 5))), chance.choice([*notes, None, None, None])
        if note is None:
            notes[agent.memory_save(text=text)["id"]] = text
        elif chance.random() < 0.2:
            del notes[agent.memory_forget(id=note)["forgotten"]]
        else:
            notes[agent.memory_edit(id=note, text=text)["id"]] = text
        word = chance.choice(words)
        assert set(search(agent, word, "id", limit=100)) == {id for id, text in notes.items() if word in text}

    def scores():
        return [{hit["id"]: hit["score"] for hit in agent.memory_search(query=w, limit=100)["hits"]} for w in words]

    before = scores()
    (state,) = wordy.call_as_service("search_index_check", partition=project.id, rebuild=True)["indexes"]
    assert (state["entries"], state["differences"], state["rebuilt"]) == (len(notes), 0, True)
    assert scores() == [pytest.approx(each, abs=1e-3) for each in before]


def test_an_index_that_took_its_own_commits_ranks_like_one_read_from_the_store(deployment):
    files = {f"m{n}.py": f"import m{n + 1}\n\ndef f{n}():\n    m{n + 1}.f{n + 1}('{'fir ' * n}')\n" for n in range(9)}
    project = deployment.project(files=files)
    project.owner.memory_search(query="fir")
    index(project, vectors=True)

    def ranked():
        found = project.owner.memory_search(query="fir f4", limit=20)
        return {hit["id"]: hit["score"] for hit in found["hits"]}, found.get("notices")

    scores, notices = ranked()
    (state,) = deployment.call_as_service("search_index_check", partition=project.id, rebuild=True)["indexes"]
    assert (state["differences"], state["vectors_pending"], notices, len(scores) > 7) == (0, 0, None, True)
    assert ranked() == (pytest.approx(scores, abs=1e-3), None)


def test_search_goes_on_when_the_index_cannot_be_written(wordy):
    project = wordy.project()
    agent = project.agent("dev")
    agent.transcript_ingest(session="s", turns=turns("A passing remark"))
    agent.memory_save(text="A lasting remark")
    assert len(search(agent, "remark")) == 2
    (wordy.home / "index" / "0" / digest(project.id) / "draft-snapshot.npz").mkdir(parents=True)
    agent.transcript_forget(session="s")
    eventually(lambda: "search index cannot be written" in str(wordy.owner.call("status")))
    assert search(agent, "remark") == ["A lasting remark"]
