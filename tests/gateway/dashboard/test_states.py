"""The page when it is signed out, empty, crowded, or missing a part of its deployment."""

import pytest
from playwright.sync_api import expect

from teamgraph_core.client.http import Client
from tests.support.browser import card, go_to, sign_in
from tests.support.deployment import Deployment, free_port
from tests.support.project import Api
from tests.support.reported_runs import WORKTREES, ReportedRun
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("deployment", "partial")


@pytest.fixture(scope="module")
def partial(tmp_path_factory):
    """Only the gateway and the broker."""
    with Deployment(tmp_path_factory.mktemp("partial"), "gateway", "broker", together=True) as deployment:
        yield deployment


def test_signing_in_with_a_token_and_out_again(page, partial):
    page.goto(partial.url)
    page.get_by_label("login token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("This token is unknown")
    page.get_by_label("login token").fill(partial.owner.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="All projects")).to_be_visible()
    assert page.evaluate("document.cookie") == ""
    assert partial.owner.token not in str(page.context.storage_state())

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.context.cookies() == []


def test_a_link_leaves_the_address_bar_and_an_ended_session_leads_to_sign_in(page, partial):
    owner = partial.project().owner
    link = partial.url + owner.dashboard_link()["path"]
    page.goto(link)
    expect(card(page, "Board")).to_contain_text("The board is empty")
    assert "link=" not in page.url

    for session in (each for each in owner.token_list()["tokens"] if each["kind"] == "dashboard"):
        owner.token_revoke(id=session["id"])
    page.keyboard.press("4")
    expect(page.get_by_role("main")).to_contain_text("Your session has ended")
    page.goto(link)
    expect(page.get_by_role("main")).to_contain_text("This link was used already")


def test_a_new_project_says_how_to_fill_each_view(page, project):
    sign_in(page, project.owner)
    for view, hints in {
        "Team": ["teamgraph init", "teamgraph run start", "Nothing is stuck on you", "No debates yet"],
        "Knowledge": ["Nothing to confirm", "No violations"],
        "Memory": ["Search the team's memory", "Nothing is open"],
        "Health": ["teamgraph index", "No file has failed"],
    }.items():
        go_to(page, view)
        for hint in hints:
            expect(page.get_by_role("main")).to_contain_text(hint)

    page.goto(f"{project.deployment.url}/#/nowhere/team")
    expect(card(page, "Board").get_by_role("alert")).to_contain_text("'nowhere' is not registered")


def test_projects_keep_apart_and_a_long_board_unfolds(page, partial):
    quiet, crowded = partial.project(name="quiet"), partial.project(name="<b>crowded")
    for number in range(60):
        crowded.owner.task_add(title=f"Chore {number}")
    sign_in(page, quiet.owner)
    expect(card(page, "Board")).to_contain_text("The board is empty")

    page.get_by_label("Project").select_option(label="<b>crowded")
    chores = card(page, "To do").get_by_role("button", name="Chore")
    expect(chores).to_have_count(5)
    card(page, "To do").get_by_role("button", name="55 more").click()
    expect(chores).to_have_count(55)
    page.get_by_label("Filter tasks").fill("chore 59 #60")
    expect(chores).to_have_count(1)


def test_a_missing_service_is_named_where_it_is_missed(page, partial):
    sign_in(page, partial.project().owner)
    go_to(page, "Health")
    expect(page.get_by_role("group", name="Deployment")).to_contain_text("Not running: experts, ingestion")
    go_to(page, "Knowledge")
    expect(card(page, "Rules").get_by_role("alert")).to_contain_text("memory service is not running")

    page.keyboard.press("f")
    page.get_by_label("What did you notice?").fill("A long story")
    page.get_by_label("What should always be true?").fill("Be brief")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("memory service is not running")
    expect(page.get_by_label("What did you notice?")).to_have_value("A long story")


def test_a_link_and_its_session_hold_on_another_replica_and_through_its_death(page, partial):
    project, url = partial.project(), f"http://127.0.0.1:{free_port()}"
    replica = {"name": "replica", "settings": {"TEAMGRAPH_URL": url}}
    partial.launch("gateway", **replica)
    eventually(Api(Client(url, partial.owner.token)).whoami)
    page.goto(url + project.owner.dashboard_link()["path"])
    project.owner.task_add(title="Before the fall")
    expect(card(page, "Board")).to_contain_text("Before the fall")

    partial.kill("replica")
    expect(page.get_by_text("this may be out of date")).to_be_visible()
    expect(card(page, "Board")).to_contain_text("Before the fall")
    project.owner.task_add(title="Meanwhile")
    partial.launch("gateway", **replica)
    expect(card(page, "Board")).to_contain_text("Meanwhile")
    expect(page.get_by_text("this may be out of date")).to_be_hidden()


def test_a_run_shows_its_branch_evidence_and_tokens_until_it_has_landed(page, partial):
    project = partial.project(WORKTREES, {"src/tax.py": "RATE = 0.19\n"})
    run, owner = ReportedRun(project), project.owner
    owner.run_prepared(**run.make_worktree())
    run.agents["dev"].usage_report(session="monday", tokens={"input": 1200, "output": 30, "cost_usd": 0.25})
    run.implement(note="142 passed")
    sign_in(page, owner)
    runs = card(page, "Workflow runs")
    for text in ("teamgraph/run-1-round-the-tax", "waits for evidence"):
        expect(runs).to_contain_text(text)
    expect(page.get_by_title("Send dev a message")).to_contain_text("Tokens: 1,200 in, 0 cached, 30 out, $0.25")

    owner.run_verified(**run.results("<b>SyntaxError</b>"))
    run.implement("RATE = 0.21\n")
    owner.run_verified(**run.results(), warnings=["<b>tests/test_tax.py</b> is deleted"])
    owner.workflow(action="complete", id=run.id, step="review", outcome="approved")
    run.complete("neo", "commit")
    commit = owner.run_committed(**run.make_commit())["runs"][0]["commit"]
    card(page, "Waiting on you").get_by_role("button", name="ready to land").click()
    dialog = page.get_by_role("dialog")
    for text in (
        *("Implementation claimed", "Implementation failed", "<b>SyntaxError</b>"),
        "test: passed, 2.0 s, without a sandbox",
        *("<b>tests/test_tax.py</b> is deleted", "in place of rev", "1,200 in, 0 cached, 30 out, $0.25"),
    ):
        expect(dialog).to_contain_text(text)
    owner.run_landing(id=run.id, outcome="landed", commit=commit)
    expect(dialog).to_contain_text(f"Landed as{commit[:12]}")
