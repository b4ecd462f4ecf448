from concurrent.futures import ThreadPoolExecutor

from tests.support.deployment import Deployment
from tests.support.waiting import eventually


def statuses(project):
    return {agent["name"]: agent["status"] for agent in project.owner.team_status()["agents"]}


def test_an_agent_logs_on_works_and_logs_off(deployment):
    project = deployment.project("[agents.declared]")
    dev = project.agent("dev")
    assert statuses(project) == {"declared": "offline", "dev": "offline"}
    assert dev.agent_logon()["you"] == "dev"
    assert statuses(project)["dev"] == "idle"
    dev.team_status(doing="refactoring tax")
    dev.agent_heartbeat()
    assert project.owner.team_status()["agents"][1]["doing"] == "refactoring tax"
    assert statuses(project)["dev"] == "busy"
    dev.agent_logoff()
    dev.message_watch()
    assert statuses(project)["dev"] == "offline"
    dev.whoami()
    eventually(lambda: statuses(project)["dev"] == "busy")


def test_sending_and_waiting_are_signs_of_life_and_silence_is_noticed(tmp_path):
    with Deployment(tmp_path, "gateway", "broker", together=True, settings={"TEAMGRAPH_STALE_S": "3"}) as deployment:
        project = deployment.project()
        sender, waiter, silent = (project.agent(name) for name in ("sender", "waiter", "silent"))
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(waiter.message_wait, timeout_s=50)
            eventually(lambda: statuses(project)["waiter"] == "idle")
            for _ in range(2):
                silent.agent_logon()
                eventually(
                    lambda: (
                        sender.message_send(to="silent", text="Still there?")
                        and statuses(project)["silent"] == "offline"
                    )
                )
            assert statuses(project) == {"sender": "idle", "waiter": "idle", "silent": "offline"}
            sender.message_send(to="waiter", text="Done")
            assert waiting.result()["messages"][0]["text"] == "Done"
