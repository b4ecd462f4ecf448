"""Where an idle agent's window belongs, and what its client trusts there."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from teamgraph_cli.team.assignments import place_of_work
from teamgraph_cli.team.trust import trust_variables
from teamgraph_contracts.operations.messages import Message
from teamgraph_contracts.operations.workflow import Run

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def run(id, request=None, **fields):
    usual = {"status": "running", "worktree": f"/trees/run-{id}", "agents": {"dev": "dev", "rev": "rev"}}
    requests = {"dev": request} if request else {"rev": 99}
    return Run(id=id, title="t", workflow="small", owner="neo", updated=NOW, requests=requests, **usual | fields)


@pytest.mark.parametrize(
    ("current", "runs", "expected"),
    [
        (None, [run(1)], None),
        (None, [run(1, 8), run(2, 5)], 2),
        (None, [run(1, 5), run(2, 8, worktree=None)], None),
        (run(1), [run(1, 8), run(2, 5)], 1),
        (run(1), [run(1), run(2, 5)], 2),
        (run(1), [run(1), run(2, 5, worktree=None)], None),
        (run(1), [run(1)], 1),
        (run(1), [run(1, status="blocked")], 1),
        (run(1), [run(1, status="finished")], None),
        (run(1), [run(1, status="cancelled", job="shelve")], None),
        (run(1), [], None),
        (run(1), [run(2, 5), run(3, 8, worktree=None)], 2),
    ],
)
def test_an_agent_finishes_where_it_is_and_then_takes_the_oldest_request(current, runs, expected):
    place = place_of_work("dev", current, runs, [])

    assert (place and place.id) == expected


@pytest.mark.parametrize(
    ("sender", "kind", "stays"),
    [
        ("rev", "request", True),
        ("doc", "notice", True),
        ("teamgraph:workflow", "notice", True),
        ("@ann", "request", False),
        ("teamgraph:board", "notice", False),
    ],
)
def test_between_steps_work_that_is_not_the_runs_is_done_in_the_checkout(sender, kind, stays):
    mail = [Message(id=1, kind=kind, sender=sender, to="dev", text="t", time=NOW)]

    assert (place_of_work("dev", run(1), [run(1)], mail) is not None) == stays
    assert place_of_work("dev", run(1), [run(1, 5)], mail).id == 1


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({"/code/shop": "TRUST_FOLDER"}, True),
        ({"/code/other": "TRUST_PARENT"}, True),
        ({"/code/other": "TRUST_FOLDER"}, False),
        ({"/code": "TRUST_FOLDER", "/code/shop": "DO_NOT_TRUST"}, False),
        ({}, False),
    ],
)
def test_gemini_trusts_a_worktree_only_if_it_trusts_the_checkout(tmp_path, rules, is_trusted):
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/trustedFolders.json").write_text(json.dumps(rules))

    assert bool(trust_variables(Path("/code/shop"), tmp_path)) == is_trusted
