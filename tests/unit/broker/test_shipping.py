from datetime import timedelta

import pytest

from teamgraph_broker.board import claims
from teamgraph_broker.board.records import TASKS, TaskRecord
from teamgraph_broker.outbox.delivery import OUTBOX
from teamgraph_broker.people.handover import hand_over
from teamgraph_broker.presence.roster import set_status
from teamgraph_broker.upkeep.retention import delete_history_before
from teamgraph_broker.workflow import actions, jobs, overlaps, requests, views
from teamgraph_broker.workflow.records import RUNS
from teamgraph_broker.workflow.worktrees import branch_name
from teamgraph_contracts.operations.shipping import RunAssign, RunChanges, RunShelved
from teamgraph_contracts.operations.workflow import CommitCheck
from teamgraph_core.errors import Conflict, Invalid, NotFound
from tests.support.teamwork import TEAM
from tests.unit.broker.runs import CODE, DOCS, PROPOSAL
from tests.unit.broker.shipping import COMMIT, NEW_BASE, TWO_DEVS, WORKTREES, ShippedRun
from tests.unit.broker.world import OWNER, World

NO_COMMIT_STEP = """
[workflow.steps]
short = [{name = "build", roles = ["dev"]}, {name = "check", roles = ["rev"], on_reject = "build", binds = ["src"]}]
"""


def at_commit_job():
    run = ShippedRun().go_to("commit")
    run.edit(PROPOSAL)
    assert run.complete("neo", "commit").runs[0].job == "commit"
    return run


def report_changes(run, name, *paths):
    run.world.apply(overlaps.report_changes, run.world.caller(name), RunChanges(id=run.id, paths=list(paths)))


def assign(run, **fields):
    return run.report(actions.assign, run.world.caller(OWNER), RunAssign(id=run.id, **fields)).runs[0]


@pytest.mark.parametrize(
    ("title", "branch"),
    [
        ("Add an `archived` flag: café/Größe..lock", "teamgraph/run-7-add-an-archived-flag-cafe-grosse-lock"),
        ("税", "teamgraph/run-7"),
        ("word " * 20, "teamgraph/run-7" + "-word" * 8),
        ("x" * 100, "teamgraph/run-7-" + "x" * 40),
    ],
)
def test_a_branch_is_named_after_the_title(title, branch):
    assert branch_name(7, title) == branch


def test_the_first_request_waits_for_the_worktree_and_a_failed_one_is_tried_again():
    run = ShippedRun(prepare=False)
    with pytest.raises(Conflict, match="make its worktree"):
        run.complete("dev", "implementation")
    (blocked,) = run.prepare(setup=run.evidence("setup", "failed", tail="No network")).runs
    assert (blocked.status, blocked.job, run.world.take_mail("dev")) == ("blocked", None, [])
    assert "No network" in run.world.take_texts(OWNER)
    assert run.unblock().runs[0].job == "prepare"
    run.prepare(), run.prepare()
    (request,) = run.world.take_mail("dev")
    assert "/trees/run-1 (branch teamgraph/run-1-round-the-tax)" in request.text


def test_a_run_that_has_not_landed_keeps_its_ports_and_its_record_however_many_follow():
    ready = ShippedRun().go_to(None)
    world, ports = ready.world, ready.show().ports
    for _ in range(605):
        other = ShippedRun(world, prepare=False)
        assert other.record.ports != ports
        other.cancel()
        other.report(jobs.shelved, RunShelved(id=other.id))
    with pytest.raises(NotFound, match="no longer kept"):
        world.read(RUNS.find, 2)
    assert world.read(views.show, None).runs[0].ready_to_land
    world.apply(delete_history_before, world.now + timedelta(days=1))
    assert [run.id for run in world.read(views.listing, 50).runs] == [1]
    ready.land()
    world.apply(delete_history_before, world.now + timedelta(days=1))
    assert [table for table in world.state.tables if table.startswith(("run_", "kept_")) and "turns" not in table] == []


def test_a_run_finishes_only_with_exactly_the_approved_content_on_its_branch():
    run = at_commit_job()
    for committed, named in ((run.files, PROPOSAL), ({}, CODE)):
        with pytest.raises(Conflict, match=f"differs from what run 1 approved, in {named}"):
            run.commit(committed)
    (finished,) = run.commit().runs
    assert (finished.status, finished.commit, finished.ready_to_land) == ("finished", COMMIT, True)
    assert "teamgraph run land 1" in run.world.take_texts(OWNER)


def test_a_change_before_the_commit_is_reviewed_and_a_hooks_refusal_goes_to_the_implementer():
    run = at_commit_job()
    run.edit(version=1)
    assert run.commit().runs[0].step == "review"
    run.go_to("commit").complete("neo", "commit")
    assert run.commit(failure=run.evidence("git hooks", "failed", tail="Bad format")).runs[0].waiting_for == ["dev"]
    assert "Bad format" in run.world.take_texts("dev")
    assert "git hooks" not in run.go_to(None).world.read(lambda tx: tx.get(OUTBOX, "run-1")).arguments["text"]


def test_without_a_commit_step_a_run_is_committed_too_and_its_last_verdict_covers_every_file():
    run = ShippedRun(policy=WORKTREES + NO_COMMIT_STEP, workflow="short")
    run.edit()
    run.go_to("check", note="Round half up")
    run.edit("lib/extra.py")
    assert "lib/extra.py changed" in run.complete("rev", "check", "approved").note
    assert run.go_to("check").complete("rev", "check", "approved", note="Fine").runs[0].job == "commit"
    assert run.commit().runs[0].status == "finished"
    assert run.show().summary == "Round half up"


def test_a_change_outside_the_runs_paths_is_refused_unless_the_set_up_made_it():
    run = ShippedRun(paths=["src"], prepare=False)
    run.edit("uv.lock")
    run.prepare()
    run.edit(), run.edit(PROPOSAL), run.edit("conftest.py")
    with pytest.raises(Conflict, match=r"also has changes to conftest\.py\. "):
        run.complete("dev", "implementation")
    del run.files["conftest.py"]
    assert run.go_to(None).show().changed == [CODE]


def test_a_commit_in_the_main_checkout_is_not_judged_by_a_run_with_a_worktree():
    run = ShippedRun(policy=f"{WORKTREES}required_for_commit = true").go_to("commit")
    world = run.world
    assert world.apply(actions.check_commit, CommitCheck(), world.team).candidates == []
    assert not world.apply(actions.check_commit, CommitCheck(run=1, content=run.content(files={})), world.team).allowed
    assert run.show().step == "commit"


def test_a_run_lands_once():
    run = ShippedRun()
    with pytest.raises(Conflict, match="not ready to land"):
        run.land()
    run.go_to(None)
    assert run.land("pull_request", url="https://example.org/pull/1").runs[0].ready_to_land
    run.land(), run.land(commit="d" * 40), run.land("conflict")
    shown = run.show()
    assert (shown.status, shown.landed, shown.ready_to_land) == ("finished", NEW_BASE, None)
    assert [what for _, what in run.events()].count("landed") == 1
    with pytest.raises(Conflict, match="has landed"):
        run.cancel()


@pytest.mark.parametrize("outcome", ["conflict", "failed"])
def test_a_run_that_cannot_land_returns_to_its_implementer_on_the_new_base_and_is_reviewed_again(outcome):
    world = World(TWO_DEVS)
    ShippedRun(world)
    run = ShippedRun(world, workflow="standard").go_to(None)
    assert run.show().agents["dev"] == "dev-2"
    world.online, run.base = {"dev"}, NEW_BASE
    world.take_mail("dev-2")
    conflicts, evidence = [f"{CODE}: both changed it"], [run.evidence("test", "failed", tail="KeyError")]
    for _ in range(2):
        (reopened,) = run.land(outcome, conflicts=conflicts, evidence=evidence).runs
    assert (reopened.step, reopened.base, reopened.commit) == ("implementation", NEW_BASE, None)
    (request,) = world.take_mail("dev-2")
    assert ("both changed it" if outcome == "conflict" else "KeyError") in request.text
    run.go_to("review")
    assert "The run was reopened" in world.take_texts("rev")
    assert run.go_to(None).land().runs[0].landed == NEW_BASE


@pytest.mark.parametrize("step", ["review", None])
def test_a_cancelled_run_is_shelved(step):
    run = ShippedRun().go_to(step)
    assert run.cancel().runs[0].job == "shelve"
    (shelved,) = run.report(jobs.shelved, RunShelved(id=1, commit=COMMIT)).runs
    assert (shelved.job, shelved.worktree, shelved.branch) == (None, None, "teamgraph/run-1-round-the-tax")


def test_work_goes_to_an_idle_agent_and_waiting_work_moves_to_the_first_that_is_free():
    world = World(TWO_DEVS)
    world.online = {"dev", "dev-2"}
    first, second, third = ShippedRun(world), ShippedRun(world), ShippedRun(world)
    assert [run.show().waiting_for for run in (first, second, third)] == [["dev"], ["dev-2"], ["dev"]]
    second.go_to("review")
    world.apply(requests.redirect, world.team)
    assert [run.show().waiting_for for run in (first, third)] == [["dev"], ["dev-2"]]
    first.go_to("review")
    second.complete("rev", "review", "rejected", note="Round up")
    report_changes(third, "dev-2", DOCS)
    world.apply(requests.redirect, world.team)
    assert [run.show().waiting_for for run in (second, third)] == [["dev-2"], ["dev-2"]]


def test_a_step_that_begins_again_stays_with_an_agent_that_was_still_at_work_on_it():
    run = ShippedRun(policy=TWO_DEVS, workflow="standard").go_to("validation")
    run.world.apply(set_status, "dev", "busy")
    run.edit(PROPOSAL, version=1)
    assert run.complete("doc", "validation", "approved").runs[0].waiting_for == ["doc", "dev"]


def test_an_assigned_agent_gets_the_request_whether_or_not_it_is_online():
    run = ShippedRun()
    world = run.world
    world.online = {"dev"}
    assert assign(run, agents={"dev": "dev-9"}).waiting_for == ["dev-9"]
    world.apply(requests.redirect, world.team)
    assert (run.show().waiting_for, world.take_mail("dev")) == (["dev-9"], [])
    for agents, message in (({"val": "val"}, "no step for 'val'"), ({"dev": "rev"}, "has the role rev")):
        with pytest.raises(Invalid, match=message):
            assign(run, agents=agents)


@pytest.mark.parametrize(("ending", "status"), [("land", "done"), ("cancel", "todo")])
def test_a_task_follows_its_run(ending, status):
    run = ShippedRun()
    world = run.world
    task = world.apply(
        lambda tx: TASKS.save(tx, TaskRecord(id=TASKS.new_id(tx), updated=tx.now, title="Tax", creator=OWNER))
    )
    with pytest.raises(Conflict, match="claim it first"):
        assign(run, task=1)
    world.apply(claims.claim, world.caller(OWNER), task)
    assert assign(run, task=1).task == 1
    run.go_to(None)
    assert world.read(TASKS.find, 1).status == "in_progress"
    getattr(run, ending)()
    assert world.read(TASKS.find, 1).status == status


def test_runs_that_touch_the_same_files_are_told_once():
    world = World(TWO_DEVS)
    first, second = ShippedRun(world), ShippedRun(world)
    report_changes(first, "dev", CODE, PROPOSAL)
    report_changes(second, "dev-2", DOCS, PROPOSAL)
    report_changes(second, "rev", CODE)
    assert first.show().overlaps is None
    report_changes(second, OWNER, DOCS, CODE)
    assert (first.show().overlaps, second.show().overlaps) == ([2], [1])
    first.go_to(None), second.go_to(None)
    for name in ("dev", "dev-2", "neo"):
        assert world.take_texts(name).count(f"both change {CODE}.") == 1


def test_feedback_is_skipped_when_all_approved_and_what_they_said_is_passed_on():
    run = ShippedRun(workflow="standard").go_to("validation")
    run.complete("doc", "validation", "rejected", note="Say why")
    run.complete("dev", "validation", "approved")
    assert run.complete("neo", "feedback").runs[0].step == "validation"
    run.complete("doc", "validation", "approved", note="Mind the refunds")
    run.edit(report := "handoff/dev/report.md")
    assert run.complete("dev", "validation", "approved", file=report).runs[0].step == "spec"
    assert run.events()[-1] == ("feedback", "skipped")
    assign(run, agents={"neo": "neo-2"})
    request = run.world.take_texts("neo-2")
    assert "Mind the refunds" in request and report in request


@pytest.mark.parametrize("brief", [{"note": "Half up"}, {"file": "docs/brief.md"}])
def test_each_step_that_has_no_spec_to_read_is_told_once_what_was_asked_for(brief):
    steps = '[{name = "build", roles = ["dev"]}, {name = "check", roles = ["person"], on_reject = "build"}]'
    run = ShippedRun(policy=f"{WORKTREES}[workflow.steps]\nown = {steps}", workflow="own", **brief)
    (text,) = brief.values()
    assert run.world.take_texts("dev").count(text) == 1
    run.edit()
    request = run.go_to("check").world.take_texts(OWNER)
    assert request.count(text) == 1
    assert "`teamgraph run complete 1 check --approve`" in request


def test_an_agent_is_told_each_rule_once_in_a_run():
    run = ShippedRun()
    run.rules = ["[gate] No floats"]
    run.go_to("review")
    assert "No floats" in run.world.take_texts("rev")
    run.complete("rev", "review", "rejected", note="Again")
    assert "No floats" in run.world.take_texts("dev")
    run.rules = [*run.rules, "[warning] No print"]
    request = run.go_to("review").world.take_texts("rev")
    assert "No print" in request and "No floats" not in request


def test_a_person_stands_in_on_record_and_still_needs_evidence():
    run = ShippedRun()
    run.edit()
    assert run.complete(OWNER, "implementation").runs[0].job == "verify"
    assert "did implementation in your place" in run.world.take_texts("dev")
    run.verify()
    done = run.show().history[-1]
    assert (done.what, done.actor, done.stands_in_for) == ("done", OWNER, ["dev"])


def test_under_any_policy_a_person_stands_in_for_one_role_or_for_all_that_are_awaited():
    run = ShippedRun(policy=TEAM, workflow="standard").go_to("validation")
    with pytest.raises(Invalid, match="not of rev"):
        run.complete(OWNER, "validation", "approved", role="rev")
    assert run.complete(OWNER, "validation", "rejected", role="doc", note="No").runs[0].waiting_for == ["dev"]
    run.complete("dev", "validation", "approved")
    run.complete("neo", "feedback")
    assert run.complete(OWNER, "validation", "approved").runs[0].step == "feedback"
    assert run.show().history[-1].stands_in_for == ["doc", "dev"]


def test_a_run_that_waits_to_land_passes_to_a_removed_persons_successor():
    run = ShippedRun().go_to(None)
    run.world.apply(hand_over, OWNER, "@alice")
    assert (run.record.person, run.show().ready_to_land) == ("@alice", True)
