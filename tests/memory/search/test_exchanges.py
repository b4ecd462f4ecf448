"""A question comes with its answer or not at all, and a plan with the correction that followed."""

import json

import pytest

from teamgraph_contracts.operations.search import Hit
from teamgraph_memory.briefing.wording import format_hit
from tests.support.indexing import indexed
from tests.support.searching import search, turns

PLAN, VETO = "I plan to keep the quota counters in Redis", "no redis"
LIMITS = ("Add a rate limiter to the gateway", PLAN, VETO, "Understood, they go into a Postgres table")


def said(hit):
    return [turn["text"] for turn in (*hit.get("preceded_by", []), hit, *hit.get("followed_by", []))]


def searched(agent, query, **options):
    return [said(hit) for hit in agent.memory_search(query=query, **options)["hits"]]


def recalled(agent, prompt, **options):
    return [said(hit) for hit in agent.memory_recall(prompt=prompt, **options)["hits"]]


def spoken(*pairs):
    return [{"id": f"t{number}", "speaker": who, "text": text} for number, (who, text) in enumerate(pairs)]


@pytest.mark.parametrize("assistant", ["assistant", "dev", "Claude"])
def test_a_prompt_comes_with_the_concluding_answer(agent, assistant):
    question, answer = "Which port does the staging proxy listen on?", "It is 8443"
    steps = [(assistant, f"Reading file {number}") for number in range(30)]
    agent.transcript_ingest(session="s", turns=spoken(("user", question), *steps, (assistant, answer)))
    assert recalled(agent, question) == [[question, answer]]
    assert searched(agent, "staging proxy port", limit=1) == [[question, answer]]


@pytest.mark.parametrize("query", ["quota counters", "redis", "no redis", "rate limiter gateway"])
def test_a_plan_is_followed_by_its_correction_and_shown_once(agent, query):
    agent.transcript_ingest(session="s", turns=turns(*LIMITS))
    (exchange,) = searched(agent, query)
    assert exchange.count(PLAN) == exchange.count(VETO) == 1
    assert exchange[exchange.index(PLAN) + 1] == VETO
    assert VETO in searched(agent, query, limit=1)[0]


def test_a_correction_is_recalled_in_any_words_and_the_exchange_only_once(agent):
    agent.transcript_ingest(session="s", turns=turns("Go ahead", PLAN, "Lieber nicht"))
    prompt = "keep the quota counters in Redis"
    (hit,) = agent.memory_recall(prompt=prompt)["hits"]
    assert format_hit(Hit(**hit)).split("\n")[1:] == [f"  assistant: {PLAN}", "  user: Lieber nicht"]
    assert recalled(agent, prompt, exclude=[hit["id"]]) == []


def test_a_following_question_comes_with_its_answer_unless_it_changes_the_subject(agent):
    objection = ["can we avoid another service?", "Yes, a dictionary will do"]
    agent.transcript_ingest(session="a", turns=turns(PLAN, *objection, first=1))
    agent.transcript_ingest(session="b", turns=turns("Zeppelins are rented", "Who is on call?", "Ana", first=1))
    assert searched(agent, "quota", limit=1) == [[PLAN, *objection]]
    assert searched(agent, "zeppelins", limit=1) == [["Zeppelins are rented"]]


def test_unanswered_prompts_take_no_place_and_are_not_recalled(wordy):
    agent = indexed(wordy, {"items.py": "class Item:\n    flag = False\n"}).agent("dev")
    prompt, fact = "add an archived flag to items", "The nightly backup lands in the heron bucket"
    agent.transcript_ingest(session="s", turns=turns(*(f"{prompt} {n}" for n in range(13)), speakers=["user"]))
    agent.transcript_ingest(session="t", turns=turns(fact))
    assert search(agent, prompt, "kind", limit=3) == ["code", "conversation", "conversation"]
    assert "conversation" not in [hit["kind"] for hit in agent.memory_recall(prompt=prompt)["hits"]]
    assert recalled(agent, "where does the nightly backup land, in which heron bucket") == [[fact]]


def test_an_unanswered_prompt_is_found_by_a_word_that_nothing_else_has(wordy):
    agent, prompt = wordy.project().agent("dev"), "Tell me about the pelican"
    agent.transcript_ingest(session="s", turns=turns("The cart is finished", prompt, speakers=["user"]))
    assert searched(agent, "pelican", limit=1) == [[prompt]]


def test_people_keep_their_own_hits_and_no_turn_is_repeated(agent):
    question, answer = "I got a zeppelin! Do you have one?", "Only a kite"
    agent.transcript_ingest(session="s", turns=turns(question, answer, speakers=["Ana", "Ben"]))
    assert searched(agent, "zeppelin", limit=1) == [[question, answer]]
    assert sorted(searched(agent, "zeppelin kite")) == [[question], [answer]]


def test_a_later_window_of_a_long_plan_brings_the_correction(agent):
    long_plan = " ".join(f"w{number}" for number in range(1000)) + f" {PLAN}"
    agent.transcript_ingest(session="s", turns=turns("Design it", long_plan, VETO))
    (hit,) = agent.memory_search(query="quota counters", limit=1, budget=200)["hits"]
    assert PLAN in hit["text"] and said(hit)[1:] == [VETO]
    (answer, _) = agent.memory_search(query="design", limit=1, budget=200)["hits"][0]["followed_by"]
    assert answer["cut"] and answer["text"].startswith("w0 ")


def test_turns_of_another_lane_a_later_date_or_a_forgotten_session_are_not_attached(wordy):
    project = wordy.project()
    agent = project.agent("dev")
    plan, veto = turns(PLAN, VETO, first=1)
    agent.transcript_ingest(session="s", turns=[plan | {"time": "2025-01-01"}])
    agent.transcript_ingest(session="s", turns=[veto], lane="private")
    assert searched(project.agent("rev"), "quota") == [[PLAN]]
    agent.transcript_ingest(session="s", turns=[veto | {"time": "2025-03-01"}])
    assert searched(project.agent("rev"), "quota") == [[PLAN, VETO]]
    assert searched(agent, "quota", as_of="2025-02-01") == [[PLAN]]
    agent.transcript_forget(session="s")
    agent.transcript_ingest(session="s", turns=turns("The quota is ten", first=3))
    assert searched(agent, "quota") == [["The quota is ten"]]


@pytest.mark.parametrize("budget", [100, 150, 400])
def test_a_tight_budget_cuts_a_plan_and_keeps_its_correction(agent, budget):
    agent.transcript_ingest(session="s", turns=turns(f'{PLAN}, "see".\n' * 40, VETO, first=1))
    (hit,) = agent.memory_search(query="quota", budget=budget)["hits"]
    assert said(hit)[1:] == [VETO]
    assert len(json.dumps(hit, separators=(",", ":"))) <= 4 * budget


def test_a_file_and_the_command_line_show_the_exchange(wordy):
    project = indexed(wordy, {"quota.py": "LIMIT = 10\n"})
    agent = project.agent("dev")
    agent.transcript_ingest(session="s", turns=turns(f"{PLAN}, in quota.py", VETO, first=1))
    agent.transcript_ingest(session="t", turns=turns("Why is quota.py so short?"))
    assert [said(hit) for hit in agent.file_memory(path="quota.py")["hits"]] == [[f"{PLAN}, in quota.py", VETO]]
    assert f"quota.py\n    user: {VETO}\n" in project.cli("search", "counters").stdout
