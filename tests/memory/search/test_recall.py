"""What the prompt hook is given: relevant hits, and otherwise none."""

import json

import pytest

from tests.support.indexing import indexed
from tests.support.searching import await_vectors, turns
from tests.support.waiting import eventually

NOTE = "Invoices are rounded half-even, because the auditors require it"
SAID = "The staging database is restored from a snapshot every night"


@pytest.fixture(scope="module")
def shop(deployment):
    project = indexed(deployment, {"cart.py": "def add_to_cart(cart, item):\n    cart.items.append(item)\n"})
    agent = project.agent("dev")
    agent.memory_save(text=NOTE)
    agent.transcript_ingest(session="monday", turns=turns(SAID, "Thanks!", "Go on", "ok, looks good", "Danke"))
    await_vectors(agent)
    return project


def recalled(agent, prompt, **options):
    return [hit.get("path", hit["text"]) for hit in agent.memory_recall(prompt=prompt, **options)["hits"]]


@pytest.mark.parametrize(
    "prompt",
    [
        "thanks",
        "Thanks!",
        "go on",
        "ok, looks good",
        "yes please",
        "",
        "👍",
        "Danke",
        "every one",
        "Which moons orbit Jupiter?",
    ],
)
def test_nothing_is_recalled_for_small_talk_or_another_subject(shop, prompt):
    assert recalled(shop.agent("dev"), prompt) == []


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("thanks, now how do we round invoices?", NOTE),
        ("Why does add_to_cart fail?", "cart.py"),
        ("When is the staging db refreshed?", SAID),
    ],
)
def test_only_what_bears_on_the_prompt_is_recalled(shop, prompt, expected):
    assert recalled(shop.agent("dev"), prompt) == [expected]


def test_a_session_is_not_given_what_it_already_has(shop):
    agent = shop.agent("dev")
    (hit,) = agent.memory_recall(prompt="staging database", session="tuesday")["hits"]
    assert (hit["author"], hit["speaker"]) == ("dev", "user")
    assert hit["age"]
    assert recalled(agent, "staging database", session="monday") == []
    assert recalled(agent, "staging database", exclude=[hit["id"]]) == []


def test_a_recall_fits_its_budget_and_a_person_can_see_it(project):
    agent = project.agent("dev")
    note = agent.memory_save(text=f"{NOTE}. " * 50)["id"]
    (hit,) = agent.memory_recall(prompt="rounded invoices", budget=500)["hits"]
    assert len(json.dumps(hit, separators=(",", ":"))) <= 500
    (recall,) = eventually(lambda: project.owner.memory_recent_recalls()["recalls"])
    assert (recall["agent"], recall["hits"][0]["id"]) == ("dev", note)
    agent.memory_forget(id=note)
    assert project.owner.memory_recent_recalls()["recalls"][0]["hits"] == []
