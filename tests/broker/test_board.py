from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_core.errors import Conflict, NotFound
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


def test_a_watcher_hears_of_any_change(project, team):
    position = project.owner.project_watch()["position"]
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(project.owner.project_watch, after=position, timeout_s=50)
        team[0].task_add(title="Schema")
        assert watching.result()["position"] > position


def test_work_for_a_skill_wakes_an_idle_agent(project, team):
    lead, ann, bob = team
    ann.agent_logon()
    with pytest.raises(NotFound, match="Did you mean 'ann'"):
        lead.task_add(title="Index", assignee="anne")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ann.message_wait, timeout_s=50)
        assert lead.task_add(title="Index", skill="SQL")["assignee"] == "ann"
        assert "task_claim(id=1)" in waiting.result()["messages"][0]["text"]
    assert ann.task_claim()["title"] == "Index"
    assert [task["assignee"] for task in project.owner.board_list()["tasks"]] == ["ann"]
    assert take_mail(bob) == []
