"""A real upgrade from each released commit, on each store: its data opens whole, and its clients go on working."""

import asyncio
import base64
import contextlib
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters

from teamgraph_cli.stack.ports import free_port
from teamgraph_contracts.catalog import service_names
from tests.formats import releases
from tests.support import archives, sample
from tests.support.deployment import COMMAND, Deployment
from tests.support.hooks import HOOK, HookSession
from tests.support.indexing import index_history
from tests.support.knowledge import rule
from tests.support.neo4j import Neo4jProcess
from tests.support.waiting import eventually

# In a process of its own, ingestion can be held back, so that work is still queued at the upgrade.
ALL_BUT_INGESTION = [name for name in service_names() if name != "ingestion"]
QUEUED = "def refund_window():\n    return 14\n"


@pytest.fixture(scope="module", params=releases.RELEASED)
def programs(request):
    return releases.install(request.param)


@pytest.fixture(scope="module", params=["sqlite", "neo4j"])
def store_settings(request, programs, tmp_path_factory):
    if request.param == "sqlite":
        yield {}
    else:
        with Neo4jProcess(tmp_path_factory.mktemp("upgrade-neo4j")) as server:
            yield server.env


@pytest.fixture(scope="module")
def upgrade(programs, store_settings, tmp_path_factory):
    """Today's services on what the release stored, with a record of what the release answered."""
    folder = tmp_path_factory.mktemp("upgrade")
    settings = store_settings | {"TEAMGRAPH_MAINTENANCE_EVERY_S": "0"}
    deployment = Deployment(folder, *ALL_BUT_INGESTION, together=True, settings=settings)
    deployment.command = [programs / "teamgraph"]
    with deployment:
        deployment.start("ingestion")
        project, tokens = sample.fill(deployment)
        answers = sample.ask(deployment.url, tokens)
        project.cli("backup", folder / "before")
        before = SimpleNamespace(tokens=tokens, answers=answers, archive=folder / "before")

        busy = deployment.project(sample.POLICY, sample.FILES, name="busy")
        busy.cli("index")
        session = HookSession(busy)
        session.program = [programs / "teamgraph-hook"]
        assert "You are dev" in session.context("SessionStart")
        _leave_a_file_queued(busy)
        assert deployment.stop("services") == 0
        session.say("The warehouse closes on Sundays.")
        session.fire("Stop")

        deployment.stop("nats")
        deployment.command = COMMAND
        deployment.start_bus()
        deployment.start(*service_names(), name="services")
        yield SimpleNamespace(deployment=deployment, before=before, busy=busy, session=session)


def _leave_a_file_queued(project):
    """Ingestion takes the upload, and cannot finish it while memory is away."""
    deployment = project.deployment
    assert deployment.stop("services") == 0
    deployment.start("gateway", "broker", name="services")
    project.commit({"src/refunds.py": QUEUED})
    blob = project.git("rev-parse", "HEAD:src/refunds.py").strip()
    upload = {"path": "src/refunds.py", "hash": blob, "data": base64.b64encode(QUEUED.encode()).decode()}
    assert project.owner.index_files(files=[upload])["batches"] == 1
    deployment.stop("ingestion")


@contextlib.contextmanager
def released_command(deployment, programs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deployment, "command", [programs / "teamgraph"])
        yield


def texts(api, query, kind):
    return [hit["text"] for hit in api.memory_search(query=query, kinds=[kind])["hits"]]


def denial(session, path, content="x = 1\n"):
    reply = session.fire("PreToolUse", tool_name="Write", tool_input={"file_path": path, "content": content})
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_what_the_release_stored_opens_whole(upgrade, tmp_path):
    deployment, before = upgrade.deployment, upgrade.before
    assert sample.kept(sample.ask(deployment.url, before.tokens), before.answers) == before.answers

    upgrade.busy.cli("backup", tmp_path / "after")
    after = archives.graph(tmp_path / "after")
    for key, node in archives.graph(before.archive).items():
        if "vector" in node and after[key]["vector"]["model"] != node["vector"]["model"]:
            # Where the default model has changed, the same text is embedded again.
            node["vector"] = {"digest": node["vector"]["digest"]}
        assert sample.kept(after[key], node) == node


def test_a_file_that_the_release_left_queued_is_indexed(upgrade):
    eventually(lambda: QUEUED.strip() in "".join(texts(upgrade.busy.owner, "refund_window", "code")))


def test_a_session_that_the_released_hook_began_goes_on_under_the_new_one(upgrade):
    session = upgrade.session
    session.program = HOOK
    offline = HookSession(upgrade.busy, TEAMGRAPH_URL=f"http://127.0.0.1:{free_port()}")
    assert "src" in denial(offline, "README.md") and not denial(offline, "src/new.py")

    session.fire("Stop")
    session.settle()
    assert texts(upgrade.busy.owner, "warehouse", "conversation") == ["The warehouse closes on Sundays."]


def test_the_released_command_works_against_the_new_stack(upgrade, programs, tmp_path):
    project = upgrade.deployment.project(sample.POLICY, sample.FILES, name="old-command")
    rule(project.owner, "Log, do not print", times=3, forbid=r"print\(", paths=["src"])

    def reply(*arguments, **options):
        return json.loads(project.cli(*arguments, "--json", **options).stdout)

    with released_command(upgrade.deployment, programs):
        project.cli("apply")
        project.cli("index", "--wait")
        assert reply("search", "tax", "--kind", "code")["hits"][0]["path"] == "src/tax.py"
        project.commit({"src/tax.py": None, "src/duty.py": "def duty(amount):\n    return 0\n"})
        project.cli("index")
        assert {hit["path"] for hit in reply("search", "amount", "--kind", "code")["hits"]} == {
            "src/cart.py",
            "src/duty.py",
        }

        dev = project.agent("dev")
        project.cli("send", "dev", "Mind the duty")
        assert [message["text"] for message in dev.message_wait(timeout_s=0)["messages"]] == ["Mind the duty"]
        project.cli("board", "add", "Round the duty")
        assert "Round the duty" in project.cli("board").stdout
        project.cli("run", "start", "Add the duty")
        assert "Add the duty" in project.cli("run").stdout

        project.git("switch", "-qc", "work")
        project.commit({"src/duty.py": "print(1)\n"})
        assert "Log, do not print" in project.cli("gate", status=1).stdout
        project.cli("backup", tmp_path / "archive")
        assert (project.id, "src/duty.py") in {
            (partition, node["properties"].get("path"))
            for (partition, _), node in archives.graph(tmp_path / "archive").items()
        }


def test_the_released_bridge_serves_the_new_stack(upgrade, programs):
    project = upgrade.busy
    bridge = StdioServerParameters(
        command=str(programs / "teamgraph"),
        args=["mcp"],
        cwd=project.root,
        env=project.environment(TEAMGRAPH_AGENT="rev"),
    )

    async def save():
        async with McpClient(bridge) as client:
            return await client.call_tool("memory_save", {"text": "Parcels ship on Mondays"})

    assert not asyncio.run(save()).is_error
    assert texts(project.owner, "parcels", "note") == ["Parcels ship on Mondays"]


def test_the_released_command_bridge_and_hook_show_a_commit(upgrade, programs):
    project, question = upgrade.deployment.project(sample.POLICY, sample.FILES), "Why did we waive the parcel duty?"
    project.commit({"src/duty.py": "RATE = 0\n"}, "Waive the parcel duty, as customs asked")
    index_history(project)
    session = HookSession(project)
    session.program = [programs / "teamgraph-hook"]
    environment = project.environment(TEAMGRAPH_AGENT="dev")
    bridge = StdioServerParameters(command=str(programs / "teamgraph"), args=["mcp"], cwd=project.root, env=environment)

    async def search():
        async with McpClient(bridge) as client:
            return (await client.call_tool("memory_search", {"query": question})).content[0].text

    with released_command(upgrade.deployment, programs):
        assert "as customs asked" in project.cli("search", question).stdout
    assert "as customs asked" in session.prompt(question)
    assert "as customs asked" in asyncio.run(search())


def test_the_released_hook_works_against_the_new_stack(upgrade, programs):
    project = upgrade.deployment.project(sample.POLICY, sample.FILES, name="old-hook")
    project.cli("index")
    project.owner.memory_save(text="Invoices round half-even.", cites=["src/tax.py"])
    project.owner.memory_save(text="The basket total includes tax.", cites=["src/cart.py"])
    rule(project.owner, "No sleeping", times=3, forbid=r"sleep\(", paths=["src"])
    session = HookSession(project)
    session.program = [programs / "teamgraph-hook"]

    assert "You are dev" in session.context("SessionStart")
    assert "half-even" in session.prompt("How do invoices round?")
    assert "includes tax" in session.used("Read", file_path=str(Path(project.root, "src/cart.py")))
    assert "src" in denial(session, "README.md")
    assert "No sleeping" in denial(session, "src/wait.py", "sleep(1)\n")
    assert not denial(session, "src/wait.py")

    session.say("Gift cards never expire.")
    session.fire("Stop")
    eventually(lambda: texts(project.owner, "gift cards", "conversation") == ["Gift cards never expire."])
