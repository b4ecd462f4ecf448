import pytest

from teamgraph_cli.runs.outcomes import outcome_since
from teamgraph_core.errors import Conflict

BEFORE, ACTED, AFTER = 3, 4, 5


def event(number, what, note):
    return {"number": number, "what": what, "note": note}


def run(*history, **fields):
    return {"id": 7, "status": "running", "step": "implementation", "history": list(history), **fields}


def test_a_failure_after_the_action_is_an_error_with_its_reason():
    outcome = outcome_since(run(event(AFTER, "failed", "test failed:\nSyntaxError")), ACTED)
    with pytest.raises(Conflict, match="Run 7 is back at implementation: test failed:\nSyntaxError"):
        outcome.reply_or_raise()


def test_an_earlier_failure_is_not_this_actions():
    passed = run(event(BEFORE, "failed", "old"), event(AFTER, "verified", "test passed"), step="review")
    assert outcome_since(passed, ACTED).reply_or_raise() == {
        "runs": [{"id": 7, "status": "running", "step": "review"}],
        "note": "Teamgraph ran: test passed.",
    }


def test_a_job_that_is_still_due_is_pending_unless_it_could_not_be_done():
    waiting = run(job="verify")
    assert "mail will follow" in outcome_since(waiting, ACTED).reply_or_raise()["pending"]
    with pytest.raises(Conflict, match=r"which could not be done\. There is no login\."):
        outcome_since(waiting, ACTED, "There is no login.").reply_or_raise()


def test_a_run_that_set_up_blocked_shows_the_output_and_the_way_on():
    evidence = [{"outcome": "failed", "tail": "npm: not found"}]
    blocked = run(event(AFTER, "blocked", "setup failed"), status="blocked", evidence=evidence)
    assert outcome_since(blocked, ACTED).reply["note"].splitlines() == [
        "Run 7 is blocked until a person decides: setup failed",
        "npm: not found",
        "`teamgraph run unblock 7` lets it go on.",
    ]
