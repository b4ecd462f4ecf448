"""Filters, the budget and `explain`."""

import json

import pytest

from tests.support.indexing import indexed
from tests.support.searching import search, turns

FILES = {
    "src/pay/refund.py": "def refund(order):\n    return -order.total\n",
    "src/web/page.py": "def page():\n    return 'refund'\n",
    "docs/guide.md": "# Guide\n\nA refund takes a day.\n",
}


@pytest.fixture(scope="module")
def reader(wordy):
    agent = indexed(wordy, FILES).agent("dev")
    agent.memory_save(title="both", text="A refund needs approval", tags=["money", "Policy"])
    agent.memory_save(title="one", text="A refund is logged", tags=["money"], lane="private")
    for month in ("01", "02"):
        agent.transcript_ingest(session=month, turns=turns("The refund failed", time=f"2024-{month}-15T18:00:00Z"))
    return agent


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {*FILES, "both", "one", "01", "02"}),
        ({"kinds": ["doc", "note"]}, {"docs/guide.md", "both", "one"}),
        ({"path": "src"}, {"src/pay/refund.py", "src/web/page.py"}),
        ({"path": "./src/pay/"}, {"src/pay/refund.py"}),
        ({"path": "src\\web\\page.py"}, {"src/web/page.py"}),
        ({"path": "**/*.md"}, {"docs/guide.md"}),
        ({"tags": ["money"]}, {"both", "one"}),
        ({"tags": ["#money", "policy"]}, {"both"}),
        ({"lanes": ["private"]}, {"one"}),
        ({"until": "2024-01-15"}, {"01"}),
        ({"since": "2024-01-16", "until": "2024-12-31"}, {"02"}),
        ({"since": "2024-02-01", "kinds": ["conversation"]}, {"02"}),
    ],
)
def test_filters_choose_among_the_hits(reader, options, expected):
    hits = reader.memory_search(query="refund", **options)["hits"]
    assert {hit.get("path") or hit.get("title") or hit["session"] for hit in hits} == expected


def test_a_filter_applies_before_the_limit(reader):
    assert search(reader, "refund", "path", path="src/web", limit=1) == ["src/web/page.py"]


def test_a_filter_without_a_query_lists_the_newest_first(reader):
    assert search(reader, "", "session", kinds=["conversation"]) == ["02", "01"]


def test_explain_gives_the_shares_of_the_signals_that_are_on(reader):
    def shares(**options):
        return search(reader, "refund", "signals", kinds=["code"], **options)[0]

    assert shares() is None
    assert set(shares(explain=True)) >= {"keyword", "graph", "pagerank"}
    assert sum(shares(explain=True).values()) == pytest.approx(1, abs=0.02)
    assert not set(shares(explain=True, without=["graph", "pagerank"])) & {"graph", "pagerank"}


def test_as_of_finds_what_held_on_that_date(agent):
    old = agent.memory_save(text="Billing uses MySQL", valid_from="2023-01-01")["id"]
    new = agent.memory_save(text="Billing uses Postgres", valid_from="2024-06-01", supersedes=old)["id"]
    assert search(agent, "billing", "id") == [new]
    assert search(agent, "billing", "id", as_of="2024-06-01") == [new]
    assert search(agent, "billing", "superseded_by", as_of="2024-05-31") == [new]
    assert search(agent, "billing", as_of="2022-12-31") == []


def test_a_small_budget_cuts_a_hit_to_the_lines_that_match(wordy):
    lines = [f"setting_{number} = {number}" for number in range(60)]
    lines[40] = "timeout = 'quokka'"
    agent = indexed(wordy, {"settings.py": "\n".join(lines)}).agent("dev")
    (hit,) = agent.memory_search(query="quokka", budget=100)["hits"]
    assert hit["cut"]
    assert "quokka" in hit["text"]
    assert hit["text"].splitlines() == lines[hit["start_line"] - 1 : hit["end_line"]]


@pytest.mark.parametrize("budget", [100, 300, 1000])
def test_hits_fit_the_budget_and_the_rest_are_counted(agent, budget):
    agent.transcript_ingest(session="s", turns=turns(*['A "quoted"\nledger line. ' * 60] * 20, speakers=["Ana", "Ben"]))
    reply = agent.memory_search(query="ledger", limit=20, budget=budget)
    assert len(reply["hits"]) + reply["omitted"] == 20
    assert 0 < sum(len(json.dumps(hit, separators=(",", ":"))) for hit in reply["hits"]) <= 4 * budget
