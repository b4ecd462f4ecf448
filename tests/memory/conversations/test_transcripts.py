from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_core.errors import Invalid, NotFound
from tests.support.indexing import indexed
from tests.support.searching import search, turns

RECALLED = "<teamgraph-context>\nnote: Invoices round half-even\n</teamgraph-context>"


@pytest.fixture
def agent(project):
    return project.agent("dev")


def stored(agent):
    """The text of every window."""
    return sorted(search(agent, "", kinds=["conversation"], limit=100, budget=1_000_000))


def test_a_transcript_sent_again_adds_only_its_new_turns(each_store):
    agent = each_store.project().agent("dev")
    said = turns(f"{RECALLED}\nRefunds take a day", RECALLED, "Noted, refunds are slow", time="2024-03-05T10:00+01:00")
    assert agent.transcript_ingest(session="s", turns=said[:2], wait=True) == {"stored": 1}
    assert agent.transcript_ingest(session="s", turns=said[:2]) == {"stored": 0}
    assert agent.transcript_ingest(session="s", turns=said, wait=True) == {"stored": 1}
    assert stored(agent) == ["Noted, refunds are slow", "Refunds take a day"]
    reply = agent.memory_search(query="take a day")
    assert "notices" not in reply
    labels = {"session": "s", "turn": "t0", "speaker": "user", "author": "dev", "time": "2024-03-05T09:00:00+00:00"}
    assert reply["hits"][0].items() >= labels.items()


def test_a_long_turn_is_cut_into_overlapping_windows_until_it_is_shortened(agent):
    words = [f"w{number:04}" for number in range(1000)]
    assert agent.transcript_ingest(session="s", turns=turns(" ".join(words))) == {"stored": 1}
    assert [window.split() for window in stored(agent)] == [words[:512], words[448:960], words[896:]]
    hit = agent.memory_search(query="w0999", without=["vector"])["hits"][0]
    assert (hit["turn"], hit["text"][-5:]) == ("t0", "w0999")
    assert agent.transcript_ingest(session="s", turns=turns("Never mind")) == {"stored": 1}
    assert stored(agent) == ["Never mind"]


def test_turns_sent_one_at_a_time_are_neighbours(agent):
    for turn in turns(
        "Which port does staging use?", "8443", "Fine", "Lunch?", "Later", "Bye", speakers=["Ana", "Ben"]
    ):
        agent.transcript_ingest(session="s", turns=[turn])
    assert set(search(agent, "staging", "turn", without=["vector", "pagerank"])) == {"t0", "t1", "t2"}


def test_captures_that_cross_store_each_turn_once(agent):
    said = turns(*(f"Remark {number}" for number in range(12)))
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda end: agent.transcript_ingest(session="s", turns=said[:end]), [12, 6, 12, 9]))
    assert sum(reply["stored"] for reply in replies) == len(stored(agent)) == 12


def test_a_turn_is_linked_to_the_code_that_it_names(deployment):
    agent = indexed(deployment, {"pay/tax.py": "def tax_rate():\n    return 0.2\n"}).agent("dev")
    said = turns("I doubt tax_rate", "See pay/tax.py", "Lunch?", "Done", speakers=["Ana", "Ben"])
    said[3]["files"] = ["pay/tax.py"]
    agent.transcript_ingest(session="s", turns=said)
    assert {hit["turn"] for hit in agent.file_memory(path="pay/tax.py")["hits"]} == {"t0", "t1", "t3"}
    agent.transcript_ingest(session="s", turns=turns("Is the coffee right?"))
    assert {hit["turn"] for hit in agent.file_memory(path="pay/tax.py")["hits"]} == {"t1", "t3"}


def test_a_secret_in_a_turn_is_not_stored(agent):
    token = "ghp_" + "a1B2c3" * 6
    agent.transcript_ingest(session="s", turns=turns(f"Push with {token} please"))
    (text,) = stored(agent)
    assert token not in text
    assert text.startswith("Push with")


def test_a_forgotten_session_does_not_come_back_with_its_transcript(project, agent):
    said = turns("A private matter", "Understood", "A new subject")
    agent.transcript_ingest(session="s", turns=said[:2], lane="private")
    with pytest.raises(NotFound):
        project.agent("other").transcript_forget(session="s")
    assert agent.transcript_forget(session="s") == {"turns": 2}
    assert agent.transcript_ingest(session="s", turns=said, lane="private") == {"stored": 1}
    assert stored(agent) == ["A new subject"]


@pytest.mark.parametrize(
    ("bad", "advice"), [(turns("Another text"), "have the id 't0'"), (turns("Late", first=1, time="noon"), "ISO 8601")]
)
def test_a_batch_with_a_bad_turn_is_refused_whole(agent, bad, advice):
    with pytest.raises(Invalid, match=advice):
        agent.transcript_ingest(session="s", turns=turns("A text") + bad)
    assert stored(agent) == []
