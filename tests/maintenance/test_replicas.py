"""What depends on the service's settings, or on its death. Each test starts the replicas that it needs."""

import pytest

from tests.maintenance.rig import Graph, Origin, by_step, finished, run_cycle
from tests.support.deployment import Deployment
from tests.support.indexing import found, index, indexed
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    services, settings = ("gateway", "broker", "memory", "ingestion"), {"TEAMGRAPH_EMBEDDER": "none"}
    with Deployment(tmp_path_factory.mktemp("replicas"), *services, together=True, settings=settings) as running:
        yield running


@pytest.fixture
def stack(others):
    yield others
    for name in others.processes.keys() - {"nats", "services"}:
        assert others.stop(name) == 0


def test_a_cycle_whose_replica_is_killed_goes_on_in_another_and_none_runs_beside_it(stack):
    project, next_in_line = indexed(stack, {"a.py": "first = 1\n", "old.py": "x = 1\n"}), indexed(stack, {})
    project.apply('[project]\nexclude = ["old.py"]')
    project.commit({"a.py": "second = 1\n"})
    stack.start("maintenance", name="doomed")
    with Origin(project) as origin:
        origin.register()
        origin.is_up = False
        origin.may_answer.clear()
        number = project.owner.maintenance_run()["number"]
        assert origin.was_asked.wait(90)
        stack.start("maintenance", name="heir")
        next_in_line.owner.maintenance_run()

        stack.kill("doomed")
        origin.is_up = True
        origin.may_answer.set()
        cycle = finished(project.owner, number)

    assert (cycle["interruptions"], by_step(cycle, "problems")) == (1, {})
    assert by_step(cycle, "changed") == {"clean_up": {"files_removed": 1}, "reindex": {"files_indexed": 2}}
    assert finished(next_in_line.owner, 1)["started"] > cycle["finished"]


def test_old_activity_and_settled_mail_expire_and_wake_nobody(stack):
    project = indexed(stack, {"a.py": "a = 1\n"})
    dev, rev = project.agent("dev"), project.agent("rev")
    for session in ("silent", "talkative"):
        dev.activity_record(session=session, edited=["a.py"], commands=["make"])
    dev.transcript_ingest(session="talkative", turns=[{"id": "1", "speaker": "user", "text": "Ship on Friday"}])
    read, unanswered = (dev.message_send(to="rev", text="Look", notice=notice)["id"] for notice in (True, False))
    rev.message_wait(after=unanswered, timeout_s=0)
    unread = dev.message_send(to="rev", text="Later", notice=True)["id"]
    dev.task_add(title="Still open")
    project.owner.channel(name="general", text="Hello")
    stack.start("maintenance", name="patient")
    assert by_step(run_cycle(project.owner), "expired") == {}
    stack.stop("patient")
    stack.start("maintenance", settings={"TEAMGRAPH_KEEP_ACTIVITY_DAYS": "0", "TEAMGRAPH_KEEP_MESSAGES_DAYS": "0"})

    cycle = run_cycle(project.owner)

    assert by_step(cycle, "expired") == {"clean_up": {"activity_records": 4, "messages": 1, "work_items": 1}}
    assert (by_step(cycle, "changed"), cycle["verifications"]) == ({}, [])
    assert {read, unanswered, unread} - {each["id"] for each in project.owner.message_history()["messages"]} == {read}
    assert ("most_used" in dev.code_explore(), Graph(project).find("Command")) == (False, [])
    assert Graph(project).one("Session").props["session"] == dev.memory_search(query="Friday")["hits"][0]["session"]


def test_cycles_run_on_schedule_and_only_a_team_with_an_admin_is_asked(stack):
    solo, team = stack.project(), stack.project("[roles.admin]")
    admin, devs = team.agent("admin"), [project.agent("dev") for project in (solo, team)]
    for project, dev in zip((solo, team), devs, strict=True):
        index(project)
        project.commit({"a.py": "unprompted = 1\n"})
        dev.agent_logon()

    stack.start("maintenance", settings={"TEAMGRAPH_MAINTENANCE_EVERY_S": "2", "TEAMGRAPH_VERIFICATION_WAIT_S": "0.1"})

    [summary] = eventually(lambda: admin.message_wait(timeout_s=5)["messages"])
    assert "dev: did not answer" in summary["text"]
    assert devs[1].message_wait(timeout_s=0)["messages"] == []
    assert "requested_by" not in eventually(lambda: solo.owner.maintenance_report().get("cycle"))
    assert (found(solo.owner, "unprompted"), solo.owner.message_history()["messages"]) == (["a.py"], [])


def test_scheduled_cycles_share_out_the_sweep_of_a_large_project_and_a_requested_one_does_it_all(tmp_path):
    settings = {
        "TEAMGRAPH_EMBEDDER": "none",
        "TEAMGRAPH_MAINTENANCE_PAGES": "1",
        "TEAMGRAPH_MAINTENANCE_EVERY_S": "0.1",
    }
    with Deployment(tmp_path, "gateway", "broker", "memory", "ingestion", together=True, settings=settings) as stack:
        project = indexed(stack, {f"f{number}.txt": "text" for number in range(14)})
        stack.start("maintenance")
        eventually(lambda: project.owner.maintenance_report().get("cycle", {}).get("number", 0) >= 2, 200)

        cycles = [finished(project.owner, 1), finished(project.owner, 2), run_cycle(project.owner)]

    assert [by_step(cycle, "checked")["clean_up"]["files"] for cycle in cycles] == [10, 5, 15]
