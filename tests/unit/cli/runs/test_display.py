from datetime import UTC, datetime

import pytest

from teamgraph_cli.runs import display
from teamgraph_contracts.evidence import Evidence, StepUsage, Tokens
from teamgraph_contracts.operations.workflow import Run, RunEvent

RUN = Run(id=3, title="Round the tax", workflow="small", status="running", owner="neo", updated=datetime.now(UTC))
COMMIT = "c" * 40


def evidence(command, outcome, content, tail=""):
    fields = {"exit_code": 0 if outcome == "passed" else 1, "duration_s": 2, "sandboxed": command == "test"}
    return Evidence(command=command, line=f"make {command}", outcome=outcome, content=content, tail=tail, **fields)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"step": "review", "job": "verify"}, "at review, waiting for Teamgraph to run its commands and the gate."),
        (
            {"status": "finished", "commit": COMMIT, "ready_to_land": True},
            "finished as commit cccccccccccc, and ready to land: `teamgraph run land 3`.",
        ),
        (
            {"status": "finished", "ready_to_land": True, "pull_request": "https://example.com/pull/5"},
            "has a pull request. Once that is merged, `teamgraph run land 3` cleans up.",
        ),
        ({"status": "finished", "landed": COMMIT, "base_branch": "main"}, "landed on main as commit cccccccccccc."),
        ({"status": "cancelled", "branch": "teamgraph/run-3"}, "Its work is on the branch teamgraph/run-3."),
    ],
)
def test_the_summary_says_what_comes_next(fields, expected):
    assert display.summary(RUN.replace(**fields)).endswith(expected)


def test_details_have_the_latest_evidence_the_warnings_and_the_tokens():
    run = RUN.replace(
        branch="teamgraph/run-3",
        base_branch="main",
        worktree="/trees/run-3",
        content="new",
        evidence=[
            evidence("test", "passed", "old"),
            evidence("lint", "passed", "old"),
            evidence("test", "failed", "new", "E  SyntaxError"),
        ],
        warnings=["Skips tests in test_a.py."],
        usage=[
            StepUsage(agent="dev", step="implementation", input=1200, cached=5, output=30, cost_usd=0.5),
            StepUsage(agent="rev", step="review", input=800, output=20),
        ],
    )
    assert display.details(run, is_advancing=False).splitlines()[2:] == [
        "Branch: teamgraph/run-3, from main",
        "Worktree: /trees/run-3",
        "",
        "Evidence:",
        "  test (`make test`) failed with exit code 1 in 2.0 s",
        "    E  SyntaxError",
        "  lint (`make lint`) passed with exit code 0 in 2.0 s, without a sandbox, on earlier content",
        "",
        "Warnings:",
        "  Skips tests in test_a.py.",
        "",
        "Tokens:",
        "  STEP            AGENT  INPUT  CACHED  OUTPUT  COST",
        "  implementation  dev    1,200  5       30      $0.50",
        "  review          rev    800    0       20",
        "  total                  2,000  5       50      $0.50",
    ]


def test_the_command_that_does_a_job_is_named_only_while_nothing_does_it():
    waiting = RUN.replace(job="commit")
    assert "teamgraph run advance 3" in display.details(waiting, is_advancing=False)
    assert "teamgraph run advance 3" not in display.details(waiting, is_advancing=True)


def test_the_list_has_a_column_only_if_some_run_fills_it():
    assert display.listing([RUN]).splitlines()[0] == "RUN  STATUS   STEP  WAITS FOR  TITLE"
    ready = RUN.replace(status="finished", ready_to_land=True, branch="b", tokens=Tokens(input=1000, output=1))
    assert display.listing([ready]).splitlines() == [
        "RUN  STATUS         STEP  WAITS FOR  BRANCH  TOKENS  TITLE",
        "3    ready to land                   b       1,001   Round the tax",
    ]


def test_a_landed_run_names_no_branch_that_is_gone_and_its_set_up_is_not_called_old():
    landed = RUN.replace(status="finished", landed=COMMIT, branch="teamgraph/run-3", content="new")
    landed = landed.replace(evidence=[evidence("setup", "passed", "old")])
    shown = display.listing([landed]) + display.details(landed, is_advancing=False)
    assert "teamgraph/run-3" not in shown and "earlier content" not in shown
    assert "teamgraph/run-3" in display.listing([landed.replace(worktree="/trees/run-3")])


def test_a_failure_in_the_history_ends_with_the_test_runners_count():
    note = f"test failed:\nF{'.' * 300}\n1 failed, 297 passed\n"
    event = RunEvent(time=RUN.updated, actor="teamgraph:workflow", step="code", what="failed", note=note)
    assert display.format_event(event) == "code failed: test failed: … 1 failed, 297 passed"
