import asyncio
import contextlib
import json
import subprocess
import sys

import psutil
import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters

from tests.support.forwarding import forwarding
from tests.support.local_stack import TEAMGRAPH, LocalHome, has_ended
from tests.support.waiting import eventually

WAIT = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "message_wait", "arguments": {}}}
PING = {"jsonrpc": "2.0", "id": 2, "method": "ping"}


def bridge(place, mode="auto", **settings):
    command, *arguments = TEAMGRAPH
    environment = place.environment(**settings)
    server = StdioServerParameters(command=command, args=[*arguments, "mcp"], cwd=place.root, env=environment)
    return McpClient(server, mode=mode)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


@contextlib.contextmanager
def raw_bridge(project, *launcher, **settings):
    with subprocess.Popen(
        [*launcher, *TEAMGRAPH, "mcp"],
        cwd=project.root,
        env=project.environment(**settings),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
    ) as process:
        yield process


def exchange(process, *messages):
    process.stdin.write("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in messages))
    return json.loads(process.stdout.readline())


def statuses(project):
    return {agent["name"]: agent["status"] for agent in project.owner.team_status()["agents"]}


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_it_serves_the_gateways_tools_in_either_revision(project, mode, revision):
    async def session():
        async with bridge(project, mode, TEAMGRAPH_AGENT="dev") as client:
            assert client.protocol_version == revision
            assert (await call(client, "team_status"))["you"] == "dev"
            refused = await client.call_tool("message_send", {"to": "nobody", "text": "Hello"})
            assert refused.is_error and "no agent 'nobody'" in refused.content[0].text
            return (await client.list_tools()).tools

    assert asyncio.run(session()) == project.agent("dev").tools()


def test_two_unnamed_bridges_of_one_parent_are_two_agents_and_a_later_one_gets_the_first_name_back(project):
    async def sessions():
        async with bridge(project) as first, bridge(project) as second:
            names = [(await call(client, "team_status"))["you"] for client in (first, second)]
            await call(first, "message_send", to=names[1], text="For you alone")
            assert (await call(first, "message_wait", timeout_s=0))["messages"] == []
            assert (await call(second, "message_wait"))["messages"][0]["sender"] == names[0]
        async with bridge(project) as later:
            return names, (await call(later, "team_status"))["you"]

    names, later = asyncio.run(sessions())
    assert [name[-2:] for name in names] == ["-1", "-2"] and later == names[0]


def test_it_logs_off_and_exits_when_its_input_closes_during_a_wait(project):
    with raw_bridge(project, TEAMGRAPH_AGENT="dev") as process:
        assert exchange(process, WAIT, PING)["id"] == PING["id"]
        assert statuses(project) == {"dev": "idle"}
        process.stdin.close()
        assert process.wait(timeout=20) == 0  # The wait itself would last 25 s.
    assert statuses(project) == {"dev": "offline"}


def test_it_logs_off_and_exits_when_its_parent_is_killed_while_its_input_stays_open(project):
    parent = [sys.executable, "-c", "import subprocess, sys; subprocess.call(sys.argv[1:])"]
    with raw_bridge(project, *parent, TEAMGRAPH_AGENT="dev") as process:
        exchange(process, WAIT, PING)
        (child,) = psutil.Process(process.pid).children()
        process.kill()
        eventually(lambda: has_ended(child), timeout_s=20)
    assert statuses(project) == {"dev": "offline"}


def test_its_heartbeat_brings_a_silent_agent_back_online(project):
    with raw_bridge(project, TEAMGRAPH_AGENT="dev") as process:
        exchange(process, PING)
        project.agent("dev").agent_logoff()
        eventually(lambda: statuses(project) == {"dev": "idle"})


def test_bad_lines_get_errors_and_a_cancelled_call_gets_no_answer(project):
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": WAIT["id"]}}
    with raw_bridge(project, TEAMGRAPH_AGENT="dev") as process:
        assert exchange(process, "{nope")["error"]["code"] == -32700
        assert exchange(process, "[1]")["error"]["code"] == -32600
        assert exchange(process, PING | {"method": "no/such"})["error"]["code"] == -32601
        assert exchange(process, WAIT, cancel, PING)["id"] == PING["id"]
        project.agent("rev").message_send(to="dev", text="This ends the wait")
        process.stdin.close()
        assert process.stdout.read() == ""


def test_a_wrong_token_is_explained(project):
    with raw_bridge(project, TEAMGRAPH_TOKEN="made-up") as process:
        assert "token" in exchange(process, PING)["error"]["message"]


def test_a_write_whose_answer_is_lost_is_sent_again_and_takes_effect_once(project):
    dev, rev, lost = project.agent("dev"), project.agent("rev"), []

    def loses(body):
        lost.append(b"message_send" in body and not any(lost))
        return lost[-1]

    async def send(url):
        async with bridge(project, TEAMGRAPH_URL=url, TEAMGRAPH_TOKEN=dev.token) as client:
            return await call(client, "message_send", to="rev", text="Only once")

    with forwarding(project.deployment.url, loses_answer=loses) as url:
        sent = asyncio.run(send(url))
    assert any(lost)
    assert [message["id"] for message in rev.message_wait()["messages"]] == [sent["id"]]


def test_it_starts_the_stack_brings_it_back_and_respects_down(tmp_path):
    async def session(home):
        async with bridge(home, "legacy") as client:
            name = (await call(client, "team_status"))["you"]
            await call(client, "message_send", to=name, text="Before the crash")
            supervisor = home.processes()["supervisor"]
            for process in (supervisor, *supervisor.children()):
                process.kill()
            assert (await call(client, "message_wait"))["messages"][0]["text"] == "Before the crash"
            home.cli("down")
            refused = await client.call_tool("team_status", {})
            assert refused.is_error and "teamgraph up" in refused.content[0].text

    with LocalHome(tmp_path, TEAMGRAPH_EMBEDDER="none") as home:
        asyncio.run(session(home))
