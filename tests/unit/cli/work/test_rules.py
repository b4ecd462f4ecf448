"""When unattended work stops, retries and gives up, and whom and what it chooses."""

from datetime import UTC, datetime

import pytest

from teamgraph_cli.work.backlog import is_ready, same_change
from teamgraph_cli.work.rules import Attempts, Limits, budgeted, exit_code, interruption, larger_count, spent_budget
from teamgraph_cli.work.staffing import choose_agents, declaration_of, headless_client
from teamgraph_contracts.evidence import Tokens
from teamgraph_contracts.operations.board import Task
from teamgraph_contracts.operations.workflow import Run
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.roles import Agent
from teamgraph_core.errors import Invalid, NotFound

NOW = datetime(2026, 1, 1, tzinfo=UTC)
POLICY = Policy.parse(
    {
        "roles": {"dev": {}, "rev": {}, "doc": {}},
        "agents": {
            "dev": {"client": "codex", "client_arguments": ["--model", "big"]},
            "ada": {"role": "dev", "client": "gemini"},
            "dev-2": {"role": "rev"},
        },
    }
)


def after(*endings):
    attempts = Attempts()
    for ending in endings:
        attempts = attempts.after(ending, now=1000)
    return attempts


def test_a_client_that_dies_or_stalls_is_retried_ever_later_and_then_given_up():
    histories = [after(*["died", "stalled", "died", "died", "died"][:count]) for count in range(1, 6)]

    assert [each.not_before - 1000 for each in histories] == [2, 8, 32, 128, 300]
    assert [each.are_used_up(Limits()) for each in histories] == [False, False, False, False, True]
    assert after("died").are_used_up(Limits(retries=0))


def test_a_turn_that_leaves_its_step_open_is_asked_again_twice_and_at_once():
    assert after("finished", "finished").not_before == 0
    assert not after("finished", "died", "asked", "finished").are_used_up(Limits())
    assert after("finished", "finished", "finished").are_used_up(Limits())


def test_questions_are_bounded_too():
    assert [after(*["asked"] * count).are_used_up(Limits()) for count in (8, 9)] == [False, True]


def test_a_budget_is_spent_when_it_is_reached():
    limits = Limits(max_minutes=1.5, max_tokens=2000)

    assert spent_budget(limits, 89, 1999) is None
    assert spent_budget(limits, 90, 0) == "The time is up (--max-minutes 1.5)."
    assert spent_budget(limits, 0, 2000) == "2,000 tokens are spent (--max-tokens 2000)."
    assert spent_budget(Limits(), 1e9, 10**12) is None
    assert budgeted(Tokens(input=5, cached=900, output=2)) == 7


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"silent_s": 599}, None),
        ({"silent_s": 600}, "stalled"),
        ({"silent_s": 1799, "in_tool": True}, None),
        ({"silent_s": 1800, "in_tool": True}, "stalled"),
        ({"tools": ["message_send", "message_wait", "message_wait"]}, None),
        ({"tools": ["message_wait"] * 3}, "waiting"),
        ({"tools": ["message_wait", "workflow"], "unasked_s": 59}, None),
        ({"tools": ["workflow", "message_wait"], "unasked_s": 0}, "waiting"),
        ({"unasked_s": 60}, "lingering"),
    ],
)
def test_when_a_turn_is_ended(state, expected):
    assert (
        interruption(Limits(), **{"silent_s": 0, "in_tool": False, "tools": [], "unasked_s": None} | state) == expected
    )


def test_two_counts_of_a_conversation_are_merged_and_never_added():
    stated, transcript = Tokens(input=200, output=30, cost_usd=0.5), Tokens(input=300, cached=7, output=20)

    assert larger_count([stated, transcript]) == Tokens(input=300, cached=7, output=30, cost_usd=0.5)
    assert larger_count([transcript, transcript]) == transcript


def test_the_exit_code_is_that_of_the_worst_outcome():
    outcomes = ["landed", "ready", "stopped", "failed", "interrupted"]

    assert [exit_code(outcomes[:count]) for count in range(6)] == [0, 0, 0, 3, 1, 130]


@pytest.mark.parametrize(
    ("previous", "taken", "expected"),
    [
        ({}, [], {"dev": "dev", "doc": "doc"}),
        ({}, ["dev", "doc"], {"dev": "ada", "doc": "doc-2"}),
        ({}, ["dev", "ada"], {"dev": "dev-3", "doc": "doc"}),
        ({"dev": "dev-7"}, [], {"dev": "dev-7", "doc": "doc"}),
        ({"dev": "dev-7"}, ["dev-7"], {"dev": "dev", "doc": "doc"}),
    ],
)
def test_a_run_keeps_its_agents_and_shares_none(previous, taken, expected):
    assert choose_agents(POLICY, ["dev", "doc"], previous, taken) == expected


def test_a_further_agent_has_the_settings_of_the_one_it_is_named_after():
    assert declaration_of(POLICY, "dev-3", "dev").client_arguments == ["--model", "big"]
    assert declaration_of(POLICY, "ada", "dev").client == "gemini"
    assert declaration_of(POLICY, "doc", "doc") == Agent()


def test_a_client_that_cannot_run_unattended_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(Invalid, match="dev uses cursor, which cannot run unattended"):
        headless_client(tmp_path, "dev", Agent(client="cursor"), "claude")
    with pytest.raises(NotFound, match="No client that can run headless"):
        headless_client(tmp_path, "dev", Agent(), None)


@pytest.mark.parametrize(
    ("state", "is_same"),
    [
        ({"status": "running"}, True),
        ({"status": "blocked"}, True),
        ({"status": "finished", "ready_to_land": True}, True),
        ({"status": "finished", "landed": "a" * 40}, False),
        ({"status": "cancelled"}, False),
        ({"status": "running", "title": "Add a flag too"}, False),
    ],
)
def test_a_title_finds_its_run_until_that_has_landed(state, is_same):
    run = Run(**{"id": 1, "title": "Add a flag", "workflow": "small", "owner": "@me", "updated": NOW} | state)

    assert (same_change([run.replace(branch="teamgraph/run-1")], "add a  flag ") is not None) == is_same


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({}, True),
        ({"assignee": "rev"}, True),
        ({"assignee": "dev"}, False),
        ({"assignee": "@me"}, False),
        ({"waiting_on": [2]}, False),
        ({"subtasks": [2]}, False),
        ({"status": "in_progress"}, False),
    ],
)
def test_which_tasks_are_taken(state, expected):
    assert is_ready(Task(id=1, title="Add a flag", creator="@me", updated=NOW, **state), online={"dev"}) == expected
