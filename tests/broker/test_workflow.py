import pytest

from teamgraph_core.client.runs import require_approved_commit, with_content
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.indexing import index
from tests.support.knowledge import rule
from tests.support.teamwork import STANDARD, TEAM, TeamRun, take_mail, take_texts

STRICT = f"{TEAM}[workflow]\nrequired_for_commit = true\n"


@pytest.fixture
def project(deployment):
    return deployment.project(STRICT, {"src/tax.py": "RATE = 0.19\n", "src/cart.py": "ITEMS = []\n"})


def check_commit(run, *paths):
    run.project.git("add", *(paths or ["-A"]))
    require_approved_commit(run.agents["neo"].client, find_checkout(run.project.root))


@pytest.mark.usefixtures("no_knowledge_left")
def test_ten_steps_each_ask_their_role_and_end_in_a_journal_entry(project):
    rule(project.owner, "Tax rates are never floats", paths=["src/tax.py"], forbid="float")
    index(project)
    run = TeamRun(project, note="Customers see stray cents")
    requests = {}
    for step in STANDARD:
        assert run.show()["waiting_for"] == step.roles
        arguments = run.work(step)
        for role in step.roles:
            (requests[step.name],) = take_mail(run.agents[role])
            assert f"waits for your {step.name}" in run.agents[role].open_work()["items"][0]["text"]
            finished = run.complete(role, step.name, note=f"Notes on {step.name}", **arguments)

    assert "Customers see stray cents" in requests["proposal"]["text"]
    assert requests["validation"]["file"] == "handoff/neo/proposal.md"
    assert requests["review"]["file"] == "handoff/neo/spec.md"
    for expected in ("step 7 of 10", ": src/tax.py\n", "Notes on implementation", "Tax rates are never floats"):
        assert expected in requests["review"]["text"]
    assert (finished["status"], finished["commit"]) == ("finished", project.git("rev-parse", "HEAD").strip())
    assert all(agent.message_status()["messages"] == [] for agent in run.agents.values())
    index(project)
    journal = project.owner.memory_search(query="Notes on commit", kinds=["note"])["hits"][0]
    assert finished["commit"][:12] in journal["text"]
    assert "stale" not in journal
    assert [hit["id"] for hit in project.owner.file_memory(path="src/tax.py")["hits"] if hit["kind"] == "note"] == [
        journal["id"]
    ]


def test_an_approval_that_blocks_the_run_is_told_which_file_changed(project):
    run = TeamRun(project, workflow="small")
    run.go_to("review")
    for number in range(3):
        project.write({"test.log": str(number)})
        reply = run.agents["rev"].workflow(action="complete", id=run.id, step="review", outcome="approved")
    assert reply["runs"][0]["status"] == "blocked"
    assert "test.log changed" in reply["note"]
    with pytest.raises(Forbidden, match="Only a person"):
        run.agents["neo"].run_unblock(id=run.id)
    assert project.owner.run_unblock(id=run.id)["runs"][0]["waiting_for"] == ["rev"]
    assert project.owner.workflow(action="cancel", id=run.id)["runs"][0]["status"] == "cancelled"


def test_a_broker_that_sees_the_checkout_verifies_the_fingerprints_that_it_is_sent(project):
    run = TeamRun(project, workflow="small")
    dev, checkout = run.agents["dev"], find_checkout(project.root)
    arguments = {"action": "complete", "id": run.id, "step": "implementation"}
    stale = with_content(dev.client, checkout, arguments)
    project.write({"src/tax.py": "RATE = 0\n"})
    with pytest.raises(Conflict, match=r"differs from these fingerprints in src/tax\.py"):
        dev.workflow(**stale)

    fresh = with_content(dev.client, checkout, arguments)
    reply = dev.client.call("workflow", fresh, key="once")
    assert reply["runs"][0]["step"] == "review"
    project.write({"src/tax.py": "RATE = 1\n"})
    assert dev.client.call("workflow", fresh, key="once") == reply


@pytest.mark.parametrize(
    ("at", "edit", "back_to"),
    [
        ("feedback", {"handoff/neo/proposal.md": "Something else"}, "validation"),
        ("tests", {"src/cart.py": None}, "review"),
    ],
)
def test_an_approval_holds_only_for_the_content_that_it_saw(project, at, edit, back_to):
    run = TeamRun(project)
    (role,) = run.go_to(at)["waiting_for"]
    project.write(edit)
    reply = run.agents[role].workflow(action="complete", id=run.id, step=at, outcome="approved")
    assert reply["runs"][0]["step"] == back_to
    assert f"{next(iter(edit))} changed" in reply["note"]


def test_a_commit_needs_a_run_and_must_hold_exactly_what_was_approved(project):
    project.write({"stray.txt": "Here before the run"})
    run = TeamRun(project, workflow="small")
    with pytest.raises(Conflict, match=r"only from a run.*is at implementation"):
        check_commit(run, "stray.txt")
    project.write({"src/tax.py": "RATE = 0\n"})
    project.git("reset", "-q")
    project.git("add", "src/tax.py")
    project.write({"src/cart.py": "ITEMS = ()\n"})
    run.go_to("commit")
    with pytest.raises(Conflict, match="Nothing has been committed"):
        run.complete("neo", "commit")
    with pytest.raises(Conflict, match=r"has src/tax\.py in a form that run 1 did not approve"):
        check_commit(run, "src/cart.py")
    project.git("reset", "-q")
    with pytest.raises(Conflict, match=r"lacks src/cart\.py"):
        check_commit(run, "src/tax.py")
    project.write({"handoff/neo/journal.md": "Done"})
    check_commit(run, "src", "handoff")

    project.write({"src/cart.py": "ITEMS = None\n"})
    with pytest.raises(Conflict, match="has gone back"):
        check_commit(run, "src")
    run.complete("rev", "review", "approved")
    check_commit(run, "src")
    project.git("commit", "-qm", "Round the tax")
    assert run.complete("neo", "commit")["status"] == "finished"


def test_runs_that_are_limited_to_paths_do_not_disturb_each_other(project):
    tax, cart = (TeamRun(project, workflow="small", paths=[f"src/{name}.py"]) for name in ("tax", "cart"))
    tax.go_to("commit")
    project.write({"src/cart.py": "ITEMS = ()\n"})
    cart.go_to("commit")
    with pytest.raises(Conflict, match=r"limited to src/tax\.py, and the commit also has src/cart\.py"):
        check_commit(tax)
    for run, path in ((cart, "src/cart.py"), (tax, "src/tax.py")):
        project.git("reset", "-q")
        check_commit(run, path)
        project.git("commit", "-qm", path)
        assert run.complete("neo", "commit")["status"] == "finished"


def test_a_checkout_that_the_broker_cannot_see_is_described_by_the_client(project, tmp_path):
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = find_checkout(tmp_path / "clone")
    agents = {role: project.agent(role).client for role in ("dev", "rev")}
    for client in agents.values():
        client.checkout = clone.id

    def call(role, **arguments):
        return agents[role].call("workflow", with_content(agents[role], clone, arguments))["runs"][0]

    call("dev", action="start", title="Zero rate", workflow="small")
    (clone.root / "src/tax.py").write_text("RATE = 0\n")
    with pytest.raises(Invalid, match="cannot see your checkout"):
        agents["dev"].call("workflow", {"action": "complete", "id": 1, "step": "implementation"})
    call("dev", action="complete", id=1, step="implementation")
    (clone.root / "src/tax.py").chmod(0o755)
    assert call("rev", action="complete", id=1, step="review", outcome="approved")["step"] == "review"
    assert call("rev", action="complete", id=1, step="review", outcome="approved")["step"] == "commit"


def test_a_workflow_of_ones_own_can_ask_a_person_and_outlives_a_change_of_policy(deployment):
    project = deployment.project("""
        [workflow]
        default = "release"
        allowed = ["release"]
        [[workflow.steps.release]]
        name = "notes"
        roles = ["member"]
        [[workflow.steps.release]]
        name = "sign-off"
        roles = ["person"]
        on_reject = "notes"
    """)
    solo = project.agent("solo")
    with pytest.raises(Forbidden, match="You may start: release"):
        solo.workflow(action="start", title="Shortcut", workflow="small")
    with pytest.raises(Invalid, match=r"needs the roles dev, neo, rev.*init --team"):
        project.owner.workflow(action="start", title="Shortcut", workflow="small")
    solo.workflow(action="start", title="Version 2")
    project.apply("")
    solo.workflow(action="complete", id=1, step="notes")
    assert "`teamgraph run complete 1 sign-off --approve`" in take_texts(project.owner)
    project.owner.workflow(action="complete", id=1, step="sign-off", outcome="approved")
    assert "is finished" in take_texts(solo)
    assert solo.commit_check() == {"allowed": True}
