"""When unattended work stops, retries and gives up, and whom and what it chooses."""

from datetime import UTC, datetime

import pytest

from teamgraph_cli.work.backlog import base_has_dependencies, is_ready, same_change
from teamgraph_cli.work.rules import (
    Attempts,
    Limits,
    budgeted,
    describe_exit,
    ending,
    exit_code,
    interruption,
    keeps_failing,
    larger_count,
    spent_budget,
)
from teamgraph_cli.work.staffing import choose_agents, declaration_of, headless_client
from teamgraph_contracts.evidence import Tokens
from teamgraph_contracts.operations.board import Task
from teamgraph_contracts.operations.workflow import Run
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.roles import Agent
from teamgraph_core.errors import Invalid, NotFound
from tests.support.repositories import Repo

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
    for each in endings:
        attempts = attempts.after(each, now=1000)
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


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"prompted": True}, "finished"),
        ({}, None),
        ({"asked": True}, "asked"),
        ({"died": True, "asked": True}, "died"),
        ({"stalled": True}, "stalled"),
    ],
)
def test_a_turn_need_not_do_a_step_that_was_asked_for_after_it_began(state, expected):
    assert ending(**dict.fromkeys(("stalled", "died", "asked", "prompted"), False) | state) == expected


def test_a_client_that_was_killed_is_not_said_to_have_died_of_its_warnings():
    assert describe_exit(137, "", "Warning: no colours") == "was killed (SIGKILL)"
    assert describe_exit(-15, "", "Warning: no colours") == "was killed (SIGTERM)"
    assert describe_exit(1, "Overloaded", "Warning: no colours") == "exited with 1: Overloaded"
    assert describe_exit(2, "", "unknown option") == "exited with 2: unknown option"


def test_no_further_run_is_started_after_three_failures_in_a_row():
    failures = [True, True, False, True, True, True]

    assert [keeps_failing(failures[:count]) for count in range(7)] == [False] * 6 + [True]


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


def test_a_task_waits_until_the_base_has_what_it_depends_on_whichever_branch_is_checked_out(tmp_path):
    repo = Repo(tmp_path, {"cart.py": ""})
    repo.git("switch", "-qc", "mine")
    mine = repo.commit({"mine.py": ""})
    repo.git("switch", "-q", "main")
    landed = repo.commit({"flag.py": ""})
    repo.git("switch", "-q", "mine")
    task = Task(id=2, title="Use the flag", creator="@me", updated=NOW, depends_on=[1])
    run = Run(id=1, title="Add a flag", workflow="small", owner="@me", updated=NOW, status="finished", task=1)

    def may_start(**state):
        return base_has_dependencies(tmp_path, task, [run.replace(base_branch="main", **state)])

    assert may_start(landed=landed)
    assert not may_start(landed=mine)
    assert not may_start(ready_to_land=True)
