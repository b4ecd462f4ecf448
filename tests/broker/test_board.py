from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound
from tests.support.teamwork import take_mail, take_texts
from tests.support.waiting import eventually

POLICY = """
[roles.lead]
orchestrator = true
[agents.lead]
[agents.ann]
skills = ["SQL"]
[agents.bob]
"""


@pytest.fixture
def project(deployment):
    return deployment.project(POLICY)


@pytest.fixture
def team(project):
    return [project.agent(name) for name in ("lead", "ann", "bob")]


def status_of(project, name):
    return next(agent for agent in project.owner.team_status()["agents"] if agent["name"] == name)["status"]


def test_finishing_frees_the_agent_and_announces_what_became_ready(project, team):
    lead, ann, bob = team
    schema = lead.task_add(title="Schema")["id"]
    api = lead.task_add(title="API", depends_on=str(schema), assignee="bob", detail="Keep the old routes")
    assert api["waiting_on"] == [schema]
    assert take_mail(bob) == []
    with pytest.raises(Conflict, match=f"depends on {schema}"):
        bob.task_claim(id=api["id"])

    ann.task_claim(id=schema)
    eventually(lambda: status_of(project, "ann") == "busy")
    assert ann.task_update(id=schema, status="done", note="Two tables")["now_ready"] == [api["id"]]
    assert status_of(project, "ann") == "idle"
    assert "is done: Two tables\nNow ready: 2 (API)" in take_texts(lead)
    assert "Now ready: 2 (API)" in bob.channel(name="board")["posts"][0]["text"]
    assert "Keep the old routes" in take_texts(bob)
    assert "ready for you to claim" in bob.open_work()["items"][0]["text"]

    bob.task_claim(id=api["id"])
    assert bob.message_status()["messages"] == []
    history = lead.task_list(id=schema)["tasks"][0]["history"]
    assert [(event["actor"], event["text"]) for event in history] == [
        ("lead", "added"),
        ("ann", "claimed"),
        ("ann", "noted: Two tables"),
        ("ann", "done"),
    ]


def test_only_the_holder_finishes_and_only_under_the_current_lease(team):
    lead, ann, bob = team
    id = lead.task_add(title="Schema")["id"]
    with pytest.raises(Conflict, match="Claim it first"):
        ann.task_update(id=id, status="done")
    first = ann.task_claim(id=id)["lease"]
    for attempt in (bob.task_claim, ann.task_claim, lambda id: lead.task_update(id=id, status="done")):
        with pytest.raises(Conflict, match="held by ann"):
            attempt(id=id)
    with pytest.raises(Forbidden, match="only add a note"):
        bob.task_update(id=id, assignee="bob")

    lead.task_update(id=id, status="todo")
    assert "no longer yours" in take_texts(ann)
    second = ann.task_claim(id=id)["lease"]
    with pytest.raises(Conflict, match="has ended"):
        ann.task_update(id=id, status="done", lease=first)
    assert ann.task_update(id=id, status="done", lease=second)["status"] == "done"


def test_cycles_and_unknown_names_are_refused_and_change_nothing(team):
    lead, *_ = team
    lead.task_add(title="One")
    lead.task_add(title="Two", depends_on=[1])
    lead.task_add(title="Three", depends_on="2, ")
    for error, message, call in (
        (Invalid, "1 waits for 3 waits for 2 waits for 1", lambda: lead.task_update(id=1, depends_on=[3])),
        (Invalid, "1 waits for 1", lambda: lead.task_update(id=1, depends_on=[1])),
        (Invalid, "cycle", lambda: lead.task_add(title="Part", parent=1, depends_on=[3])),
        (NotFound, "no task 4", lambda: lead.task_add(title="Four", depends_on=[4])),
        (NotFound, "Did you mean 'ann'", lambda: lead.task_add(title="Four", assignee="anne")),
        (NotFound, "Did you mean 'sql'", lambda: lead.task_add(title="Four", skill="sqll")),
        (Invalid, "Say what to change", lambda: lead.task_update(id=1)),
    ):
        with pytest.raises(error, match=message):
            call()
    assert [task.get("depends_on") for task in lead.task_list()["tasks"]] == [None, [1], [2]]


def test_the_next_task_is_the_most_urgent_that_can_be_done_and_a_parent_comes_last(team):
    lead, _, bob = team
    parent = lead.task_add(title="Release", priority="high")["id"]
    lead.task_add(title="Tidy", priority="low", parent=parent)
    lead.task_add(title="Tune a query", priority="high", skill="sql")
    lead.task_add(title="Fix", parent=parent)
    assert bob.task_claim()["title"] == "Fix"
    bob.task_claim(id=parent)
    with pytest.raises(Conflict, match="has the subtasks 2, 4"):
        bob.task_update(id=parent, status="done")
    assert bob.task_claim()["title"] == "Tidy"
    with pytest.raises(NotFound, match="No task is ready for you"):
        bob.task_claim()


def test_work_for_a_skill_wakes_an_idle_agent_and_queues_behind_a_busy_one(project, team):
    lead, ann, bob = team
    ann.agent_logon(), bob.agent_logon()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ann.message_wait, timeout_s=50)
        first = lead.task_add(title="Index", skill="SQL")
        assert "task_claim(id=1)" in waiting.result()["messages"][0]["text"]
    assert first["assignee"] == "ann"
    assert "first idle agent" in lead.task_add(title="Vacuum", skill="sql")["note"]
    ann.task_claim(id=1)
    ann.task_update(id=1, status="done")
    assert "Vacuum" in take_texts(ann)
    assert take_mail(bob) == []
    ann.task_claim(id=2)
    assert "assignee" not in ann.task_update(id=2, status="todo", note="Not on a live table")
    assert "was put back: Not on a live table" in take_texts(lead)


def test_a_blocked_task_reaches_its_creator_and_a_person_can_change_anything(project, team):
    _, ann, bob = team
    id = project.owner.task_add(title="Migrate", assignee="ann")["id"]
    ann.task_claim(id=id)
    ann.task_update(id=id, status="blocked", note="No access to staging")
    assert "is blocked: No access to staging" in take_texts(project.owner)
    with pytest.raises(Forbidden, match="can cancel"):
        bob.task_update(id=id, status="cancelled")
    assert project.owner.task_update(id=id, assignee="bob")["status"] == "todo"
    assert "Migrate" in take_texts(bob)
    project.owner.task_update(id=id, status="cancelled")
    assert bob.task_list()["tasks"] == []
    assert [task["status"] for task in project.owner.board_list()["tasks"]] == ["cancelled"]
    assert project.owner.task_update(id=id, status="todo")["status"] == "todo"


def test_a_watcher_hears_of_any_change(project, team):
    position = project.owner.project_watch()["position"]
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(project.owner.project_watch, after=position, timeout_s=50)
        team[0].task_add(title="Schema")
        assert watching.result()["position"] > position


def test_an_assignee_is_asked_again_once_a_dependency_that_came_later_is_closed(team):
    lead, _, bob = team
    lead.task_add(title="API", assignee="bob"), lead.task_add(title="Schema")
    assert "Task 1 is ready for you" in take_texts(bob)
    lead.task_update(id=1, depends_on=[2])
    assert bob.message_status()["messages"] == []
    lead.task_update(id=2, status="cancelled")
    assert "Task 1 is ready for you" in take_texts(bob)

    lead.task_update(id=2, status="todo")
    lead.task_update(id=2, status="cancelled")
    assert "Task 1 is ready for you" in take_texts(bob)
