import json
import shutil
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest

from teamgraph_contracts.catalog import service_names
from tests.support.hooks import HookSession
from tests.support.local_stack import TEAMGRAPH, LocalHome, has_ended
from tests.support.waiting import eventually


@pytest.fixture
def home(tmp_path):
    with LocalHome(tmp_path, TEAMGRAPH_EMBEDDER="none") as local:
        yield local


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A folder name with a space, a quote and an accent, and a repository with a module that shadows one of ours."""
    with LocalHome(tmp_path_factory.mktemp("local") / 'Zoë\'s "work"', TEAMGRAPH_EMBEDDER="none") as local:
        (local.root / "nats.py").write_text("raise SystemExit('imported from the repository')\n")
        local.announced = local.cli("up", "--detach").stdout
        yield local


def test_up_says_what_it_chose_and_status_shows_every_process(running):
    assert all(text in running.announced for text in (running.url, "SQLite", "embedder  none"))
    status = running.status()
    assert status["ready"]
    assert sorted(each["service"] for each in status["services"]) == service_names()
    pids = {each["name"]: each["pid"] for each in status["processes"]}
    assert pids.keys() == {"supervisor", "nats-server", "gateway", "broker", "memory", "background"}
    assert all(pids.get(each["service"], pids["background"]) == each["pid"] for each in status["services"])
    assert f"pid {pids['memory']}" in running.cli("status").stdout


def test_everything_listens_on_loopback_and_the_bus_wants_its_token(running):
    listening = {
        name: [each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
        for name, process in running.processes().items()
    }
    assert {address.ip for addresses in listening.values() for address in addresses} == {"127.0.0.1"}
    with socket.create_connection(listening["nats-server"][0]) as bus, bus.makefile() as lines:
        greeting = json.loads(lines.readline().removeprefix("INFO "))
    assert (greeting["auth_required"], greeting["jetstream"], greeting["max_payload"]) == (True, True, 8 * 2**20)
    assert running.home.stat().st_mode & 0o077 == 0


def test_a_second_up_starts_nothing_and_says_why(running):
    before = running.processes()
    assert "already running" in running.cli("up", status=1).stderr
    assert "already running" in running.cli("up", "--detach").stdout
    assert "`teamgraph down` first" in running.cli("up", "--detach", status=1, TEAMGRAPH_EMBEDDER=None).stderr
    assert running.processes() == before


def test_a_killed_supervisor_leaves_no_orphan_and_the_next_client_brings_back_the_same_stack(running):
    dev, _ = running.agent("dev"), running.agent("rev")
    sent = dev.message_send(to="rev", text="Still there after the reboot?")
    supervisor = running.processes()["supervisor"]
    children = supervisor.children(recursive=True)
    supervisor.kill()
    eventually(lambda: all(map(has_ended, children)))
    assert not running.status()["running"]

    elsewhere = {"TEAMGRAPH_URL": None, "TEAMGRAPH_EMBEDDER": "voyage", "NEO4J_URI": "not-a-neo4j"}
    session = HookSession(running, agent="rev", **elsewhere)
    assert "while its local stack starts" in session.fire("SessionStart")["systemMessage"]
    mail = json.loads(running.cli("call", "message_wait", TEAMGRAPH_AGENT="rev", **elsewhere).stdout)
    assert [message["id"] for message in mail["messages"]] == [sent["id"]]
    status = running.status()
    assert status["ready"] and status["store"].startswith("SQLite") and status["embedder"].startswith("none")
    assert dev.whoami()["name"] == "dev"
    assert "You are rev" in session.prompt("Hello")


def test_clients_leave_a_stack_alone_that_was_stopped_with_down(running):
    processes = running.processes()["supervisor"].children(recursive=True)
    assert "is stopped" in running.cli("down").stdout
    assert processes and all(map(has_ended, processes))
    assert "teamgraph up" in running.cli("call", "whoami", status=1).stderr
    assert "stopped with `teamgraph down`" in running.cli("status", status=1).stdout
    assert "was not running" in running.cli("down").stdout


def test_ctrl_c_stops_a_stack_in_the_foreground(home):
    with subprocess.Popen([*TEAMGRAPH, "up"], env=home.environment(), stdout=subprocess.PIPE, text=True) as up:
        assert "Ctrl-C stops it" in up.stdout.readline()
        children = psutil.Process(up.pid).children(recursive=True)
        up.send_signal(signal.SIGINT)
    assert up.returncode == 0
    assert children and all(map(has_ended, children))


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_stack_whose_home_is_gone_ends_itself_and_writes_nothing_more(home, is_replaced):
    home.cli("up", "--detach")
    supervisor = home.processes()["supervisor"]
    processes = [supervisor, *supervisor.children(recursive=True)]
    try:
        moved = home.home.rename(home.home.with_name("moved"))
        if is_replaced:
            (home.home / "stack").mkdir(parents=True)
            (home.home / "stack" / "supervisor.lock").touch()
        else:
            shutil.rmtree(moved)
        eventually(lambda: all(map(has_ended, processes)), timeout_s=30)
    finally:
        if not has_ended(supervisor):
            supervisor.kill()
    assert sorted(each.name for each in home.home.rglob("*")) == (["stack", "supervisor.lock"] if is_replaced else [])


def test_a_program_in_a_session_of_its_own_ends_with_a_killed_service():
    script = """
import subprocess
from teamgraph_runtime.subprocesses import killed_if_orphaned
program = subprocess.Popen(["sleep", "120"], start_new_session=True)
with killed_if_orphaned(program.pid):
    print(program.pid, flush=True)
    program.wait()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as service:
        program = psutil.Process(int(service.stdout.readline()))
        service.kill()
    eventually(lambda: has_ended(program))


def test_a_taken_port_is_named_with_the_way_out(home):
    port = urlsplit(home.url).port
    with socket.create_server(("127.0.0.1", port)):
        refusal = home.cli("up", "--detach", status=1).stderr
    assert f"Port {port}" in refusal and "TEAMGRAPH_URL=" in refusal


@pytest.mark.parametrize(
    ("setting", "value"),
    [("TEAMGRAPH_EMBEDDER", "no such thing"), ("TEAMGRAPH_URL", "8477"), ("TEAMGRAPH_LOG_LEVEL", "loud")],
)
def test_a_bad_setting_is_named_and_nothing_stays_running(home, setting, value):
    refusal = home.cli("up", "--detach", status=1, **{setting: value}).stderr
    assert setting.removeprefix("TEAMGRAPH_") in refusal and "Traceback" not in refusal
    assert not home.status()["running"]
