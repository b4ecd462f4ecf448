"""The team's rules under races, replicas, kills and outages, on a deployment of this module's own."""

import json
import queue
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

import pytest

from teamgraph_core.errors import Conflict
from tests.support.deployment import Deployment
from tests.support.teamwork import STANDARD, TEAM, TeamRun, take_mail, take_texts
from tests.support.waiting import eventually

LEASE_S = 2

# Makes the call on each line of its input and prints the reply. Between calls it heartbeats, as a bridge does.
AGENT = """
import json, select, sys
from teamgraph_core.client.http import Client
from teamgraph_core.errors import TeamgraphError
client = Client(*json.loads(sys.stdin.readline()))
print(json.dumps(client.call("agent_logon")), flush=True)
while True:
    while not select.select([sys.stdin], [], [], 0.5)[0]:
        client.call("agent_heartbeat", retry_for_s=60)
    try:
        reply = client.call(*json.loads(sys.stdin.readline()), retry_for_s=60)
    except TeamgraphError as error:
        reply = error.to_wire()
    print(json.dumps(reply), flush=True)
"""


class AgentProcess(subprocess.Popen):
    def __init__(self, agent):
        super().__init__([sys.executable, "-c", AGENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.send(agent.client.url, agent.token)
        self.name = self.receive()["you"]

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)

    def send(self, *call):
        print(json.dumps(call), file=self.stdin, flush=True)

    def receive(self):
        return json.loads(self.stdout.readline())

    def call(self, operation, **arguments):
        self.send(operation, arguments)
        return self.receive()


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_ours = call["project"] == "hooked"
        self.send_response(self.server.statuses.pop() if is_ours and self.server.statuses else 204)
        self.end_headers()
        if is_ours:
            self.server.calls.put(call)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    services, settings = ("gateway", "broker", "memory"), {"TEAMGRAPH_EMBEDDER": "none"}
    with Deployment(tmp_path_factory.mktemp("team"), *services, settings=settings) as deployment:
        yield deployment


@contextmanager
def extra_broker(stack, **settings):
    stack.start("broker", name="second", settings=settings)
    try:
        yield
    finally:
        stack.stop("second")


def test_twelve_processes_race_fifty_times_over_two_replicas_and_one_wins_each_time(stack):
    project = stack.project()
    with extra_broker(stack), ExitStack() as running:
        racers = [running.enter_context(AgentProcess(project.agent(f"racer-{number}"))) for number in range(12)]

        def race(operation, arguments_of):
            for number, racer in enumerate(racers):
                racer.send(operation, arguments_of(number))
            replies = {racer.name: racer.receive() for racer in racers}
            (winner,) = [name for name, reply in replies.items() if "error" not in reply]
            del replies[winner]
            assert {reply["error"]["code"] for reply in replies.values()} == {"conflict"}
            assert all(f"by {winner} " in reply["error"]["message"] for reply in replies.values())
            return winner

        for round in range(50):
            id = project.owner.task_add(title=f"Task {round}")["id"]
            winner = race("task_claim", lambda _, id=id: {"id": id})
            assert project.owner.task_list(id=id)["tasks"][0]["assignee"] == winner
            spellings = [f"src/{round}/tax.py", f"src/{round}/*.py", f"src/{round}"]
            race("file_reserve", lambda number, spellings=spellings: {"paths": [spellings[number % 3]]})
        assert len(project.owner.reservation_list()["reservations"]) == 50
    for replica in ("broker", "second"):
        calls = [json.loads(line) for line in stack.log(replica).splitlines()]
        served = {(call["message"], call.get("outcome")) for call in calls}
        assert served >= set(product(["task_claim", "file_reserve"], ["ok", "conflict"])), replica


def test_what_a_killed_agent_held_returns_by_itself_and_its_late_finish_is_refused(stack):
    project = stack.project(TEAM)
    neo, dev, heir = project.agent("neo"), project.agent("dev"), project.agent("heir", "dev")
    neo.task_add(title="Doomed"), neo.task_add(title="Slow")
    with extra_broker(stack, TEAMGRAPH_LEASE_S=str(LEASE_S)), AgentProcess(dev) as doomed, AgentProcess(heir) as alive:
        neo.workflow(action="start", title="Zero rate", workflow="small")
        for holder, id, path in ((alive, 2, "b.py"), (doomed, 1, "a.py")):
            assert holder.call("task_claim", id=id)["status"] == "in_progress"
            assert "error" not in holder.call("file_reserve", paths=[path])
        assert neo.workflow(id=1)["runs"][0]["waiting_for"] == ["dev"]
        doomed.kill()

        eventually(lambda: "Task 1 (Doomed) was put back, because dev went silent" in take_texts(neo))
        eventually(lambda: [each["path"] for each in neo.file_reserve()["reservations"]] == ["b.py"])
        assert [task["status"] for task in neo.task_list()["tasks"]] == ["todo", "in_progress"]
        assert neo.workflow(id=1)["runs"][0]["waiting_for"] == ["heir"]
        with pytest.raises(Conflict, match="You do not hold task 1"):
            dev.task_update(id=1, status="done")
        alive.call("task_claim", id=1)
        with pytest.raises(Conflict, match="held by heir"):
            dev.task_update(id=1, status="done")


def test_a_run_survives_a_kill_of_the_broker_at_every_step(stack):
    """The broker dies with one completion acknowledged, or in flight. Either way it counts once."""
    run, replies = TeamRun(stack.project(TEAM)), []
    with ThreadPoolExecutor(len(STANDARD)) as pool:
        for number, step in enumerate(STANDARD):
            arguments = {"action": "complete", "id": run.id, "step": step.name, **run.work(step)}
            for role in step.roles:
                assert [f": {step.name}." in each["text"] for each in take_mail(run.agents[role])] == [True]

            def complete(step=step, arguments=arguments):
                clients = (run.agents[role].client for role in step.roles)
                return [client.call("workflow", arguments, key=step.name, retry_for_s=120) for client in clients]

            first = pool.submit(complete)
            if number % 2:
                first.result()
            stack.kill("broker")
            stack.start("broker")
            # The gateway sends a lost call again only after seconds, by when the run has moved on.
            replies.append((first, complete()))
    assert [first.result() for first, _ in replies] == [repeated for _, repeated in replies]
    finished = run.show()
    assert finished["status"] == "finished"
    turns = [(step.name, role) for step in STANDARD for role in step.roles]
    assert [(event["step"], event["actor"]) for event in finished["history"][1:]] == turns


def test_a_verdict_given_while_memory_is_down_becomes_one_decision(stack):
    project = stack.project()
    neo, ann, bob = map(project.agent, ("neo", "ann", "bob"))
    neo.debate(action="open", text="Which queue?", participants=["ann", "bob"])
    ann.debate(action="pass", id=1), bob.debate(action="pass", id=1)
    stack.kill("memory")
    assert "as soon as memory answers" in neo.debate(action="verdict", id=1, text="Use JetStream")["pending"]
    stack.kill("broker")
    stack.launch("broker"), stack.launch("broker", name="second")
    stack.start("memory")
    eventually(lambda: "Use JetStream" in str(ann.knowledge_briefing()))
    eventually(
        lambda: not any(each["figures"].get("outbox_waiting") for each in stack.owner.call("status")["services"])
    )
    stack.stop("second")
    assert len(ann.knowledge_query(query="JetStream queue")["results"]) == 1


def test_the_webhook_hears_what_waits_for_a_person_until_it_has_taken_it(stack):
    project = stack.project(name="hooked")
    dev = project.agent("dev")
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.calls, server.statuses = queue.Queue(), []
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def next_call():
            return server.calls.get(timeout=90)

        with extra_broker(stack, TEAMGRAPH_WEBHOOK_URL=f"http://127.0.0.1:{server.server_port}/hush-hush"):
            dev.message_send(to="dev", text="Not for a person")
            dev.team_status(status="blocked", doing="may I push?")
            assert next_call()["message"] == "dev is waiting for a person: may I push?"
            server.statuses.append(500)
            dev.message_send(to="@owner", text="<!channel> Which key?")
            refused, taken = next_call(), next_call()
        server.shutdown()
    assert refused == taken
    assert (taken["to"], taken["text"]) == ("@owner", "[hooked] dev: &lt;!channel&gt; Which key?")
    assert "HTTP 500" in stack.log("second")
    assert "hush-hush" not in stack.log("second")
