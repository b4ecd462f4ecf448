import tomllib

import pytest

from teamgraph_broker.outbox.delivery import OUTBOX
from teamgraph_broker.workflow import actions
from teamgraph_broker.workflow.journal import without_claims
from teamgraph_broker.workflow.records import EVIDENCE, RUNS
from teamgraph_contracts.evidence import GATE, Evidence
from teamgraph_contracts.operations.workflow import CommitCheck, WorkflowCall
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Conflict, Invalid
from tests.support.teamwork import TEAM
from tests.unit.broker.runs import CODE, DOCS
from tests.unit.broker.shipping import COMMANDS, WORKTREES, ShippedRun
from tests.unit.broker.world import OWNER

OWN_STEPS = """
[workflow.steps]
own = [
    {name = "plan", roles = ["neo"]},
    {name = "agree", roles = ["rev"], on_reject = "plan"},
    {name = "build", roles = ["dev"]},
    {name = "check", roles = ["rev", "val"], on_reject = "plan", runs = ["test"]},
    {name = "notes", roles = ["doc"]},
]
"""
ONE_CHECKOUT = f"{TEAM}{COMMANDS}[workflow]\nrequired_for_commit = true\n"
RELEASED_FIELDS = {
    *("id", "updated", "title", "workflow", "steps", "owner", "person", "paths", "handoff", "scratch", "status"),
    *("position", "asks", "rejected", "repeat", "rounds_used", "documents", "base", "changed", "rules", "problem"),
    "commit",
}


def held_run(**arguments):
    run = ShippedRun(**arguments)
    run.edit()
    run.complete("dev", "implementation", note="142 passed")
    return run


def own_run_at_check():
    run = ShippedRun(policy=WORKTREES + OWN_STEPS, workflow="own").go_to("build")
    run.edit()
    assert run.complete("dev", "build").runs[0].to_verify == [GATE]
    return run.go_to("check")


def test_a_completion_is_held_until_its_commands_and_the_gate_have_passed():
    run = ShippedRun()
    run.edit()
    reply = run.complete("dev", "implementation", note="Rounded")
    (held,) = reply.runs
    assert (held.step, held.job, held.to_verify) == ("implementation", "verify", ["test", "lint", GATE])
    assert "not complete yet" in reply.note and "teamgraph run advance 1" in reply.note
    assert run.world.take_mail("rev") == run.world.open_requests("dev") == []
    assert run.verify(run.evidence("test")).runs[0].to_verify == ["lint", GATE]
    assert run.verify(warnings=["tests/test_tax.py is deleted"]).runs[0].waiting_for == ["rev"]
    request = run.world.take_texts("rev")
    for text in ("done by dev: Rounded", "test (`pytest -q`) passed with exit code 0", "test_tax.py is deleted"):
        assert text in request
    assert run.events()[-2:] == [("implementation", "verified"), ("implementation", "done")]
    assert run.complete("rev", "review", "approved").runs[0].step == "commit"


@pytest.mark.parametrize(
    ("outcome", "said"),
    [("failed", "failed with exit code 1"), ("timed_out", "timed out"), ("not_started", "could not be started")],
)
def test_a_failure_goes_back_with_the_end_of_the_output(outcome, said):
    run = held_run()
    reply = run.verify(run.evidence("test", outcome, tail="SyntaxError"))
    assert reply.runs[0].waiting_for == ["dev"]
    for text in (reply.note, run.world.take_texts("dev")):
        assert f"test (`pytest -q`) {said}" in text and "SyntaxError" in text
    assert run.events()[-2:] == [("implementation", "claimed"), ("implementation", "failed")]
    run.edit(version=1)
    run.go_to("review")
    assert "SyntaxError" not in run.world.take_texts("rev")


def test_the_third_failure_blocks_the_run_and_the_implementer_still_gets_the_output():
    run = ShippedRun()
    for attempt in range(3):
        run.edit(version=attempt)
        run.complete("dev", "implementation")
        run.verify(run.evidence("test", "failed", tail=f"Attempt {attempt}"))
    assert (run.show().status, run.show().job) == ("blocked", None)
    assert "Attempt 2" in run.world.take_texts(OWNER)
    run.unblock()
    assert "Attempt 2" in run.world.take_texts("dev")


@pytest.mark.parametrize("other", [{"content": "0" * 32}, {"line": "true"}])
@pytest.mark.parametrize("outcome", ["passed", "failed"])
def test_evidence_of_other_content_or_another_command_line_counts_for_nothing(other, outcome):
    run = held_run()
    reply = run.verify(run.evidence("test", outcome, **other), run.evidence("lint"), run.evidence(GATE))
    assert reply.runs[0].to_verify == ["test"]


def test_a_command_is_run_again_once_the_policy_has_another_line_for_it():
    run = ShippedRun().go_to("review")
    run.world.policy = run.world.policy.replace(commands={"test": "pytest -x"})
    assert run.complete("rev", "review", "approved").runs[0].to_verify == ["test"]


@pytest.mark.parametrize("seen_by", ["the job", "the broker"])
def test_content_that_changes_meanwhile_voids_the_completion(seen_by):
    run = held_run()
    passed = [run.evidence(command) for command in run.show().to_verify]
    before = dict(run.files)
    run.edit(version=1)
    on_disk = run.content()
    if seen_by == "the broker":
        run.files = before
    reply = run.verify(*passed, checkout=on_disk if seen_by == "the broker" else None)
    assert (reply.runs[0].waiting_for, reply.runs[0].job) == (["dev"], None)
    assert f"{CODE} changed" in reply.note


def test_what_follows_a_hold_has_later_numbers_even_within_the_same_second():
    run = held_run()
    before = run.show().last_event
    run.verify()
    assert [event.what for event in run.show().history if event.number > before] == ["verified", "done"]


def test_a_late_or_repeated_report_changes_nothing():
    run = held_run()
    first, files = run.show().content, dict(run.files)
    run.edit(version=1)
    run.complete("dev", "implementation")
    newer, run.files = run.files, files
    assert run.verify(run.evidence("test", "failed"), expected=first).runs[0].job == "verify"
    run.files = newer
    run.verify()
    before = run.show()
    run.verify(run.evidence("test", "failed"))
    assert run.show() == before


def test_only_an_approval_needs_evidence_and_its_failure_goes_to_the_step_that_wrote_the_code():
    run = own_run_at_check()
    assert run.complete("val", "check", "approved").runs[0].job is None
    assert run.complete("rev", "check", "approved").runs[0].to_verify == ["test"]
    assert run.verify(run.evidence("test", "failed")).runs[0].step == "build"
    run.go_to("check")
    run.complete("val", "check", "rejected", note="No")
    assert run.complete("rev", "check", "approved").runs[0].step == "plan"
    assert run.complete("neo", "plan").runs[0].job is None


def test_code_that_changes_after_a_review_is_gated_and_reviewed_again_though_the_step_binds_nothing():
    run = own_run_at_check().go_to("notes")
    run.world.take_mail("rev")
    run.edit(version=1)
    (back,) = run.complete("doc", "notes").runs
    assert (back.step, back.to_verify, run.world.take_mail("rev")) == ("check", [GATE], [])
    with pytest.raises(Conflict, match="waits for Teamgraph to run teamgraph gate"):
        run.complete("rev", "check", "approved")
    assert run.verify().runs[0].waiting_for == ["rev", "val"]
    run.go_to("notes")
    run.edit(DOCS)
    assert run.complete("doc", "notes").runs[0].to_verify == [GATE]
    assert run.verify().runs[0].job == "commit"


def test_one_role_cannot_replace_what_a_person_completed_for_several():
    run = own_run_at_check()
    run.complete(OWNER, "check", "approved")
    with pytest.raises(Conflict, match="@owner has done check for rev and val"):
        run.complete("rev", "check", "approved")


def test_no_file_that_changes_during_the_commit_step_is_committed_though_no_step_binds_it():
    steps = OWN_STEPS.replace("},\n]", '},\n{name = "commit", roles = ["neo"], commits = true}]')
    run = ShippedRun(policy=WORKTREES + steps, workflow="own").go_to("build")
    run.edit()
    run.go_to("commit").edit(DOCS)
    assert run.complete("neo", "commit").runs[0].step == "notes"


def test_without_worktrees_nothing_may_be_committed_before_the_final_content_has_passed():
    run = ShippedRun(policy=ONE_CHECKOUT, workflow="standard").go_to("docs")
    run.edit(DOCS)
    assert run.complete("doc", "docs").runs[0].to_verify == ["test", "lint", GATE]
    check = CommitCheck(run=1, content=run.content())
    assert not run.world.apply(actions.check_commit, check, run.world.team).allowed
    run.verify()
    assert run.world.apply(actions.check_commit, check, run.world.team).allowed
    assert run.complete("neo", "commit").runs[0].status == "finished"


def test_without_worktrees_the_commit_steps_own_commands_pass_before_the_commit_and_again_after_a_change():
    steps = OWN_STEPS.replace("},\n]", '},\n{name = "commit", roles = ["neo"], commits = true, runs = ["lint"]}]')
    run = ShippedRun(policy=ONE_CHECKOUT + steps, workflow="own").go_to("build")

    def may_commit():
        check = CommitCheck(run=1, content=run.content())
        return run.world.apply(actions.check_commit, check, run.world.team).allowed

    run.edit()
    run.go_to("notes").complete("doc", "notes")
    for version in range(2):
        assert not may_commit()
        assert "lint" in run.show().to_verify
        run.verify()
        assert may_commit()
        run.edit(DOCS, version)


def test_evidence_is_not_kept_if_a_file_outside_the_runs_paths_changed_after_the_completion():
    run = held_run(paths=["src"])
    run.edit("conftest.py")
    assert "also has changes to conftest.py" in run.verify().note
    del run.files["conftest.py"]
    assert run.complete("dev", "implementation").runs[0].to_verify == ["test", "lint", GATE]


def test_a_job_in_another_checkout_does_not_void_a_completion():
    run = ShippedRun(policy=ONE_CHECKOUT)
    run.edit()
    dev, person = run.world.caller("dev").replace(checkout="one"), run.world.caller(OWNER).replace(checkout="two")
    request = WorkflowCall(action="complete", step="implementation", content=run.content())
    run.world.apply(actions.complete, dev, 1, request, run.context())
    run.files = {}
    with pytest.raises(Conflict, match="completed in another checkout"):
        run.verify(caller=person)


def test_a_policy_without_commands_or_worktrees_has_no_jobs_and_skips_no_step():
    run = ShippedRun(policy=TEAM, workflow="standard").go_to(None)
    assert {what for _, what in run.events()} == {"started", "done", "approved"}
    assert ("feedback", "done") in run.events()


def test_a_run_that_the_first_release_stored_goes_on_as_it_began_under_a_policy_with_worktrees():
    run = ShippedRun(policy=TEAM, workflow="standard").go_to("validation")
    row = run.record.model_dump(mode="json", include=RELEASED_FIELDS)
    row["steps"] = [{key: value for key, value in step.items() if key != "runs"} for step in row["steps"]]
    row["asks"] = {role: {"to": ask["to"], "message": ask["message"]} for role, ask in row["asks"].items()}
    run.world.apply(lambda tx: tx.put_row(RUNS.open.name, "1", row))
    run.world.policy = Policy.parse(tomllib.loads(WORKTREES))
    assert run.go_to(None).show().branch is None
    assert {what for _, what in run.events()} == {"started", "done", "approved"}


def test_the_journal_states_the_evidence_in_place_of_the_claim():
    run = ShippedRun().go_to(None, note="Round half up. 142 passed.")
    text = run.world.read(lambda tx: tx.get(OUTBOX, "run-1")).arguments["text"]
    assert "142" not in text
    assert "Round half up." in text and "test (`pytest -q`) passed with exit code 0 in 2.0 s" in text
    assert run.show().summary == "Round half up."


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        ("142 passed", ""),
        ("Add the flag; 142 passed in 3.2s.", "Add the flag."),
        ("Add the flag (all 12 tests pass). Lint is clean. See the spec.", "Add the flag. See the spec."),
        ("Tests: 14 passed, 0 failed\nAdd the flag", "Add the flag"),
        ("All tests are green, and the flag is indexed", "The flag is indexed"),
        ("Added the flag and all 142 tests and lint pass.", "Added the flag."),
        ("Retry 3 failed uploads.", "Retry 3 failed uploads."),
        ("The tests pass the token as a header.", "The tests pass the token as a header."),
        ("Addresses: r1 the tests pass without it", "Addresses: r1 the tests pass without it"),
    ],
)
def test_a_summary_loses_its_claims_and_nothing_else(note, kept):
    assert without_claims(note) == kept


def test_the_reviewer_and_the_journal_are_told_which_commands_ran_without_a_sandbox():
    run = held_run()
    run.verify(run.evidence("test"), run.evidence("lint", sandboxed=True), run.evidence(GATE))
    request = run.world.take_texts("rev")
    journal = run.go_to(None).world.read(lambda tx: tx.get(OUTBOX, "run-1")).arguments["text"]
    for text in (request, journal):
        assert "(`pytest -q`) passed with exit code 0 in 2.0 s, without a sandbox" in text
        assert text.count("without a sandbox") == 1


def test_evidence_is_bounded():
    run = held_run()
    for _ in range(5):
        run.verify(*[run.evidence("test", tail="x" * 4000)] * 30)
    stored = run.world.read(lambda tx: tx.all(EVIDENCE.of(1)))
    assert (len(stored), len(stored[0].tail)) == (60, 500)
    assert run.show().to_verify == ["lint", GATE]


def test_a_pass_with_an_exit_code_other_than_zero_is_refused():
    with pytest.raises(Invalid, match="exited 2"):
        Evidence.parse({"command": "test", "outcome": "passed", "exit_code": 2, "duration_s": 1, "content": "c"})


def test_a_step_can_run_only_entries_of_commands():
    with pytest.raises(Invalid, match=r"workflow\.steps\.own\.check\.runs: \[commands\] has no 'tset'.*'test'"):
        Policy.parse(tomllib.loads(WORKTREES + OWN_STEPS.replace('"test"', '"tset"')))
