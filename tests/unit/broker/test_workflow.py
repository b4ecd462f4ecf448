import pytest

from teamgraph_broker.workflow import actions, requests
from teamgraph_contracts.operations.workflow import WorkflowCall
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from tests.support.teamwork import TEAM
from tests.unit.broker.runs import CODE, DOCS, PROPOSAL, SPEC, Run
from tests.unit.broker.world import OWNER


def test_only_the_current_step_can_be_completed_and_only_by_its_role():
    run = Run()
    for error, message, call in (
        (Conflict, "It is at proposal, waiting for neo", lambda: run.complete("dev", "implementation")),
        (Forbidden, "Only neo", lambda: run.complete("dev", "proposal")),
        (Forbidden, "Only a person can stand in", lambda: run.complete("dev", "proposal", role="neo")),
        (Invalid, "file: proposal is completed with", lambda: run.complete("neo", "proposal")),
        (Invalid, "nothing.md is no file", lambda: run.complete("neo", "proposal", file="nothing.md")),
        (Invalid, "action: say what to do with step", lambda: WorkflowCall.parse({"id": 1, "step": "proposal"})),
        (Invalid, "cannot be rejected", lambda: run.complete("neo", "proposal", "rejected", note="No")),
        (Forbidden, "can cancel", lambda: run.apply(actions.cancel, run.caller("dev"), 1, None)),
        (Invalid, "Did you mean 'small'", lambda: Run(workflow="smal")),
    ):
        with pytest.raises(error, match=message):
            call()
    run.go_to("validation")
    assert run.complete("dev", "validation", "approved").runs[0].waiting_for == ["doc"]
    for error, message, call in (
        (Conflict, "has done its part", lambda: run.complete("dev", "validation", "approved")),
        (Invalid, "say approved or rejected", lambda: run.complete("doc", "validation")),
        (Invalid, "say why", lambda: run.complete("doc", "validation", "rejected")),
    ):
        with pytest.raises(error, match=message):
            call()
    run.apply(actions.cancel, run.caller(OWNER), 1, "Not needed")
    (notice,) = run.take_mail("doc")
    assert "cancelled by @owner: Not needed" in notice.text


def test_rejected_returns_to_implementation_and_no_go_to_the_spec():
    run = Run()
    run.go_to("review")
    assert run.complete("rev", "review", "REJECTED", note="Round half up").runs[0].step == "implementation"
    assert "Review rejected by rev: Round half up" in run.take_texts("dev")
    run.go_to("tests")
    assert "Round half up" not in run.take_texts("val")
    assert run.complete("val", "tests", "NO GO", note="Refunds fail").runs[0].step == "spec"
    assert [step.state for step in run.show().steps] == ["done"] * 3 + ["current"] + ["pending"] * 6


def test_three_rounds_of_feedback_hand_the_run_to_a_person():
    run = Run()
    run.go_to("validation")
    for round in (1, 2, 3):
        run.complete("doc", "validation", "rejected", note=f"Objection {round}")
        run.complete("dev", "validation", "approved")
        if round < 3:
            assert run.complete("neo", "feedback").runs[0].step == "validation"
    assert (run.record.status, run.record.waiting_for) == ("blocked", [OWNER])
    assert "Objection 3" in run.take_texts(OWNER)
    with pytest.raises(Conflict, match="blocked until @owner"):
        run.complete("neo", "feedback")
    run.apply(actions.unblock, run.caller(OWNER), 1, "Drop the second half", run.team)
    assert "Drop the second half" in run.take_texts("neo")
    assert run.complete("neo", "feedback").runs[0].step == "validation"


def test_feedback_goes_into_the_proposal_and_not_into_a_file_that_nobody_would_read():
    run = Run()
    run.go_to("feedback")
    run.edit("handoff/neo/proposal-2.md", 0)
    with pytest.raises(Invalid, match=r"in handoff/neo/proposal\.md itself"):
        run.complete("neo", "feedback", file="handoff/neo/proposal-2.md")
    assert run.complete("neo", "feedback", file=PROPOSAL).runs[0].step == "spec"


@pytest.mark.parametrize(
    ("at", "path", "version", "back_to"),
    [
        ("feedback", PROPOSAL, 1, "validation"),
        ("review", CODE, 1, "review"),
        ("tests", "src/cart.py", None, "review"),
        ("docs", "src/new.py", 0, "review"),
        ("docs", SPEC, 1, "feasibility"),
        ("commit", DOCS, 1, "docs"),
    ],
)
def test_an_approval_holds_only_for_the_content_that_it_saw(at, path, version, back_to):
    run = Run()
    run.go_to(at)
    run.edit(path, version)
    reply = run.complete(run.record.waiting_for[0], at, "approved")
    assert reply.runs[0].step == back_to
    assert f"{path} changed" in reply.note


def test_a_commit_outside_a_runs_paths_does_not_finish_it():
    run = Run(workflow="small", paths=["scr"])
    run.go_to("commit")
    with pytest.raises(Conflict, match="changed nothing in scr"):
        run.complete("neo", "commit")


@pytest.mark.parametrize("path", [CODE, SPEC])
def test_fingerprints_that_differ_from_the_checkout_in_a_file_of_the_run_are_refused(path):
    run = Run()
    run.go_to("review")
    stale = run.content()
    run.edit(path, 1)
    with pytest.raises(Conflict, match=f"differs from these fingerprints in {path}"):
        run.complete("rev", "review", "approved", content=stale, checkout=run.content())


def test_a_document_left_out_of_the_fingerprints_is_taken_from_the_checkout():
    run = Run()
    run.go_to("review")
    run.edit(SPEC, 1)
    sent = run.content().replace(documents={})
    reply = run.complete("rev", "review", "approved", content=sent, checkout=run.content())
    assert f"{SPEC} changed" in reply.note


def test_fingerprints_may_differ_from_the_checkout_in_scratch_folders_and_outside_the_runs_paths():
    run = Run(f'{TEAM}scratch = ["src/build"]', workflow="small", paths=["src"])
    sent = run.content()
    run.edit("src/build/out.o", 0), run.edit("lib/other.py", 0)
    checkout = run.content()
    assert run.complete("dev", "implementation", content=sent, checkout=checkout).runs[0].step == "review"


def test_a_request_passes_to_another_agent_of_the_role_only_once_the_first_ones_lease_has_expired():
    run = Run(f'{TEAM}[agents.second]\nrole = "dev"', workflow="small")
    run.online = {"second"}
    run.apply(requests.redirect, run.team)
    assert run.record.waiting_for == ["dev"]
    run.expired = {"dev"}
    run.apply(requests.redirect, run.team)
    assert run.record.waiting_for == ["second"]
    assert run.take_mail("dev") == []
    assert "step 1 of 3" in run.take_texts("second")
