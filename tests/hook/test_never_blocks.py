"""Whatever is wrong, a context hook exits 0, blocks nothing and says so at most once."""

import json
import os
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.deployment import Deployment, free_port
from tests.support.hooks import HOOK, HookSession
from tests.support.local_stack import LocalHome
from tests.support.waiting import eventually


def notices(session, times=3):
    replies = [session.fire("UserPromptSubmit", prompt="How do invoices round?") for _ in range(times)]
    assert len(replies) == times and all(reply.keys() <= {"systemMessage"} for reply in replies)
    return [reply["systemMessage"] for reply in replies if reply]


@pytest.fixture
def home(tmp_path):
    """It has no stack, unless the test enters it and starts one."""
    return LocalHome(tmp_path, TEAMGRAPH_EMBEDDER="none")


def within_a_second(hook):
    """Run a hook until it ends within a second, and return that reply.

    A busy machine only adds time, so one quick run shows that the hook itself waits no longer.
    """

    def quick_reply():
        started = time.monotonic()
        reply = hook()
        return time.monotonic() - started < 1 and [reply]

    return eventually(quick_reply)[0]


def test_with_a_server_that_never_answers_each_hook_ends_within_a_second(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"TEAMGRAPH_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "TEAMGRAPH_TOKEN": "any"}

        def first_hook(event, **fields):
            session = HookSession(home, TEAMGRAPH_HOOK_DEADLINE_S="", **settings)
            return session, session.fire(event, **fields)

        def notified(event):
            # A hook that was starved of processor time ends without a word.
            session, reply = within_a_second(lambda: first_hook(event, prompt="How do invoices round?"))
            return reply and (session, reply["systemMessage"])

        for event in ("SessionStart", "UserPromptSubmit"):
            session, notice = eventually(lambda event=event: notified(event))
            assert "did not answer" in notice
        assert notices(session, times=1) == []
        read = {"tool_name": "Read", "tool_input": {"file_path": "cart.py"}}
        assert within_a_second(lambda: first_hook("PostToolUse", **read))[1] == {}
        assert within_a_second(lambda: first_hook("Stop"))[1] == {}


def test_with_a_git_that_stalls_a_prompt_gets_its_context_within_a_second(project, tmp_path):
    (tmp_path / "git").write_text("#!/bin/sh\nexec sleep 3\n")
    (tmp_path / "git").chmod(0o755)
    project.owner.memory_save(text="Invoices round half-even.")
    settings = {"TEAMGRAPH_HOOK_DEADLINE_S": "", "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    settings["TEAMGRAPH_TOKEN"] = project.agent("dev").token
    project.cli("index")  # A repository's first use needs git, to check its id.

    def told():
        return within_a_second(lambda: HookSession(project, agent=None, **settings).prompt("How do invoices round?"))

    assert "half-even" in eventually(told)


def test_with_nothing_listening_or_nobody_logged_in(home):
    (notice,) = notices(HookSession(home, TEAMGRAPH_TOKEN="any", TEAMGRAPH_URL=f"http://127.0.0.1:{free_port()}"))
    assert "cannot be reached" in notice and "teamgraph doctor" in notice
    (notice,) = notices(HookSession(home, agent=None))
    assert "not logged in" in notice


def test_with_a_stack_that_is_stopped_or_whose_store_is_locked_corrupt_or_missing(home):
    def diagnosis():
        assert len(notices(HookSession(home, TEAMGRAPH_HOOK_DEADLINE_S="1"), times=2)) == 1
        return home.cli("doctor", status=1).stdout

    with home:
        assert "missing" not in home.cli("up", "--detach").stderr
        owner = home.owner()
        home.cli("index")
        home.cli("down")
        (notice,) = notices(HookSession(home))
        assert "teamgraph up" in notice

        (store,) = home.home.glob("store/*.sqlite3")
        with closing(sqlite3.connect(store)) as other_program:
            other_program.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            home.cli("up", "--detach", status=None)
            assert "locked by another program" in diagnosis()
            (memory := home.processes()["memory"]).suspend()
        store.write_bytes(b"not a database" * 1000)
        memory.kill()  # The supervisor starts another, which is quicker than a new stack.
        eventually(lambda: "is damaged" in str(owner.status()))
        assert f"{store.name} is damaged" in diagnosis()

        home.cli("down")
        store.unlink()
        assert "is missing, so memory starts empty" in home.cli("up", "--detach").stderr
        assert notices(HookSession(home)) == []


@pytest.mark.parametrize("payload", [b"", b"{nope", b"[]", b'{"cwd": 5, "prompt": null}', b"\xff\xfe\x00"])
def test_with_a_payload_that_makes_no_sense(home, payload):
    done = subprocess.run(
        [*HOOK, "claude", "UserPromptSubmit"], input=payload, cwd=home.root, env=home.environment(), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"") and b"decision" not in done.stdout


def test_with_an_input_that_never_closes_or_a_home_that_cannot_be_written(home):
    with subprocess.Popen([*HOOK, "claude", "UserPromptSubmit"], stdin=subprocess.PIPE, env=home.environment()) as hook:
        assert hook.wait(timeout=60) == 0
    assert notices(HookSession(home, TEAMGRAPH_HOME=str(home.root / "cart.py")), times=1) == []


def test_while_one_service_is_down_what_the_other_knows_still_arrives(tmp_path):
    with Deployment(
        tmp_path, "gateway", "broker", "memory", "ingestion", settings={"TEAMGRAPH_EMBEDDER": "none"}
    ) as deployment:
        project = deployment.project()
        project.owner.memory_save(text="Invoices round half-even.")
        lead, token = project.agent("lead"), project.agent("dev").token
        project.cli("index")  # A repository's first use needs the broker.

        deployment.kill("broker")
        session = HookSession(project, agent=None, TEAMGRAPH_TOKEN=token)
        reply = session.fire("UserPromptSubmit", prompt="How do invoices round?")
        assert "half-even" in reply["hookSpecificOutput"]["additionalContext"] and "broker" in reply["systemMessage"]

        deployment.start("broker")
        deployment.kill("memory")
        lead.message_send(to="dev", text="Is the build green?")
        session = HookSession(project, TEAMGRAPH_HOOK_DEADLINE_S="3")
        reply = session.fire("SessionStart")
        assert "memory is off" in reply["systemMessage"] and notices(session, times=1) == []
        told = reply["hookSpecificOutput"]["additionalContext"]
        assert "You are dev" in told and "Is the build green?" in told
        lead.message_send(to="dev", text="Lunch is at noon.", notice=True)
        assert "Lunch is at noon." in session.used("Glob")
        assert "Is the build green?" in session.fire("Stop")["reason"]


def test_a_deployment_of_an_older_release_is_named_once(project, tmp_path):
    class OlderGateway(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            error = {"code": "not_found", "message": f"There is no operation {self.path.rpartition('/')[2]!r}."}
            self.wfile.write(b"HTTP/1.1 404 Not Found\r\n\r\n" + json.dumps({"error": error}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), OlderGateway) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings = {"TEAMGRAPH_URL": f"http://127.0.0.1:{server.server_port}", "TEAMGRAPH_TOKEN": "any"}
        try:
            (notice,) = notices(HookSession(project, TEAMGRAPH_HOME=str(tmp_path), **settings))
        finally:
            server.shutdown()
    assert "older than this hook" in notice and "teamgraph up" in notice


def test_an_unknown_client_or_event_is_named_without_blocking():
    for arguments, expected in ((["vim", "Stop"], "Clients: claude"), (["claude", "Start"], "Events: SessionStart")):
        done = subprocess.run([*HOOK, *arguments], capture_output=True, text=True)
        assert done.returncode == 1 and expected in done.stderr
