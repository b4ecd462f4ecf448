import pytest

from teamgraph_core.errors import Forbidden, NotFound
from tests.maintenance.rig import finished, run_cycle
from tests.support.indexing import indexed

TEAM = '[roles.admin]\n[roles.dev.paths]\nmodify = ["src"]\n[agents.admin]\n[agents.away]\n'


def mail(agent):
    return agent.message_wait(timeout_s=0)["messages"]


def test_online_agents_are_asked_and_the_admin_gets_their_answers_once(deployment):
    project = indexed(deployment, {"src/a.py": "a = 1\n"}, TEAM)
    admin, dev, doc = (project.agent(name) for name in ("admin", "dev", "doc"))
    for agent in (admin, dev, doc):
        agent.agent_logon()
    assert (run_cycle(admin)["verifications"], mail(admin), mail(dev)) == ([], [], [])

    project.commit({"src/a.py": "a = 2\n"})
    assert [each["agent"] for each in run_cycle(admin)["verifications"]] == ["dev", "doc"]
    [request] = mail(dev)
    assert "(files indexed: 1). admin asks you to verify your own domain (src)" in request["text"]
    dev.message_send(reply_to=request["id"], text="OK")
    assert ("dev answered: OK" in project.cli("maintain", "--last").stdout, mail(admin)) == (True, [])

    doc.message_send(reply_to=mail(doc)[0]["id"], text="ADR 7 is missing")
    for _ in range(2):
        answers = [each["answer"] for each in admin.maintenance_report()["cycle"]["verifications"]]
        assert answers == ["OK", "ADR 7 is missing"]
    [summary] = mail(admin)
    assert (summary["kind"], "doc: ADR 7 is missing" in summary["text"]) == ("notice", True)


def test_an_agent_that_owes_an_answer_is_not_asked_again(deployment):
    project = indexed(deployment, {})
    dev = project.agent("dev")
    dev.agent_logon()

    for number in range(2):
        project.commit({"a.py": f"a = {number}\n"})
        run_cycle(project.owner)

    assert len(mail(dev)) == 1


def test_a_retried_request_is_one_cycle(project):
    first = project.owner.client.call("maintenance_run", key="once")
    finished(project.owner, first["number"])

    assert project.owner.client.call("maintenance_run", key="once")["number"] == first["number"]
    assert "under_way" not in project.owner.maintenance_report()


def test_a_wrong_request_names_the_fix(project):
    assert "No cycle of shop has finished yet" in project.cli("maintain", "--last").stdout
    with pytest.raises(NotFound, match="There is no cycle 7"):
        project.owner.maintenance_report(number=7)
    for operation in ("maintenance_run", "maintenance_report"):
        with pytest.raises(Forbidden, match="people, orchestrators and the admin"):
            project.agent("dev").client.call(operation)
