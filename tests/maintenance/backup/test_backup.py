"""Backup, restore and forgetting. The stack is this module's own, since a restore replaces it."""

import asyncio
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.backup import BACKUP_PLAN, BACKUP_READ
from teamgraph_core.client.http import Client
from teamgraph_core.errors import Conflict, Forbidden, NotFound, Unauthenticated, Unavailable
from teamgraph_runtime.archive import transfer
from teamgraph_runtime.archive.file import ArchiveReader
from tests.support import archives, sample
from tests.support.deployment import Deployment, system_nats_server
from tests.support.project import Api
from tests.support.waiting import eventually

NO_CYCLES = {"TEAMGRAPH_MAINTENANCE_EVERY_S": "0"}


@pytest.fixture(scope="module")
def solo(tmp_path_factory):
    """On the oldest NATS where that is installed, so that an archive also crosses between servers."""
    oldest = system_nats_server()
    with Deployment(
        tmp_path_factory.mktemp("solo"), together=True, nats_server=oldest, settings=NO_CYCLES
    ) as deployment:
        deployment.start("broker", name="second broker")
        yield deployment


@pytest.fixture
def team(neo4j_deployment, tmp_path):
    """A project on the shared Neo4j deployment, which is put back as it was."""
    project = neo4j_deployment.project()
    archive = back_up(project, tmp_path / "as-it-was")
    yield project
    restore(project, archive)


class Owner:
    """Makes the command's calls from this process, where the command itself is not what a test is about."""

    def __init__(self, project):
        self._client = project.deployment.owner

    def call(self, operation, request):
        reply = self._client.call(operation.name, request.arguments(), timeout_s=operation.timeout_s, retry_for_s=30)
        return operation.reply.model_validate(reply)

    async def plan(self):
        return self.call(BACKUP_PLAN, NoArguments())

    async def read(self, request):
        return self.call(BACKUP_READ, request)


def back_up(project, file):
    asyncio.run(transfer.back_up(Owner(project), file))
    return file


def restore(project, file):
    with file.open("rb") as opened:
        archive = ArchiveReader(opened, str(file))
        transfer.restore(archive, archive.check().header, Owner(project), lambda records: None)


def texts(agent):
    return sorted(note["text"] for note in agent.memory_notes()["notes"])


def forget_every_project(deployment):
    for project in deployment.owner.call("project_list")["projects"]:
        deployment.owner.call("project_forget", {"id": project["id"]})


def on_the_bus(deployment):
    async def read():
        async with deployment.bus() as bus:
            names = [config.name for config in await bus.streams.configs()]
            return [(name, each) for name in names async for each in bus.streams.read(name, ">")]

    return asyncio.run(read())


def test_everything_moves_from_sqlite_to_neo4j_and_back(solo, team, tmp_path):
    project, tokens = sample.fill(solo)
    answers = sample.ask(solo.url, tokens)
    first = tmp_path / "solo.jsonl.gz"
    project.cli("backup", first)

    restored = json.loads(team.cli("restore", first, "--json").stdout)

    assert sample.ask(team.deployment.url, tokens) == answers
    assert restored["vectors"] > 0 and restored["edges"] > 0
    second = back_up(team, tmp_path / "team.jsonl.gz")
    assert archives.graph(second) == archives.graph(first)
    # The projects that other tests left on the shared deployment keep their counters.
    assert archives.records(second, "coordination").items() >= archives.records(first, "coordination").items()

    Api(Client(team.deployment.url, tokens["dev"])).memory_save(text="Written by the team")
    answers = sample.ask(team.deployment.url, tokens)
    restore(project, back_up(team, second))
    assert sample.ask(solo.url, tokens) == answers
    assert first.stat().st_mode & 0o077 == 0
    assert not any(token in str(archives.lines(first)) for token in tokens.values())


def test_a_restore_rolls_data_back_but_not_access_and_can_be_undone(solo, tmp_path):
    project = solo.project()
    dev, leaver = project.agent("dev"), project.agent("leaver")
    dev.memory_save(text="before")
    archive = back_up(project, tmp_path / "archive")
    dev.memory_save(text="after")
    newcomer, later_project = project.agent("newcomer"), solo.project()
    sent = dev.message_send(to="newcomer", text="Welcome")
    tokens = project.owner.token_list()["tokens"]
    project.owner.token_revoke(id=next(token["id"] for token in tokens if token["name"] == "leaver"))

    undo = json.loads(project.cli("restore", archive, "--json").stdout)["undo_copy"]

    assert texts(dev) == texts(newcomer) == ["before"]
    assert dev.memory_search(query="after", without=["vector"])["hits"] == []
    # The bus picks the broker, and neither may remember the message.
    assert all(newcomer.message_wait(timeout_s=0)["messages"] == [] for _ in range(12))
    assert dev.message_send(to="newcomer", text="Again")["id"] > sent["id"]
    with pytest.raises(Unauthenticated):
        leaver.whoami()
    with pytest.raises(NotFound):
        later_project.owner.project_get()
    restore(project, Path(undo))
    assert texts(dev) == ["after", "before"]


def test_a_login_revoked_here_does_not_come_back_with_a_forgotten_projects_tokens(solo, tmp_path):
    project = solo.project()
    invitation = project.owner.person_invite(name="lin")["invitation"]
    laptop = project.as_token(Client(solo.url).log_in(invitation)["token"])
    agent = project.as_token(laptop.token_create(agent="helper")["token"])
    archive = back_up(project, tmp_path / "archive")
    project.owner.project_forget(id=project.id)
    (login,) = (token for token in solo.owner.call("token_list")["tokens"] if token["person"] == "lin")
    solo.owner.call("token_revoke", {"id": login["id"]})

    assert json.loads(project.cli("restore", archive, "--no-undo-copy", "--json").stdout)["undo_copy"] is None

    with pytest.raises(Unauthenticated, match="login behind this token has ended"):
        agent.whoami()


def test_a_folder_that_is_missing_is_not_taken_for_a_files_name(solo, tmp_path):
    project, folder = solo.project(), tmp_path / "nightly"

    assert "No such file or directory" in project.cli("backup", f"{folder}/", status=1).stderr
    folder.mkdir()
    project.cli("backup", f"{folder}/")

    assert len(list(folder.glob("teamgraph-*.jsonl.gz"))) == 1


def test_a_backup_under_writes_holds_all_that_was_acknowledged_and_no_half_commit(solo, tmp_path):
    project = solo.project()
    dev, rev = project.agent("dev"), project.agent("rev")
    # Several pages of both graph and mail.
    for number in range(80):
        dev.message_send(to="rev", text=f"{number} " + "mail " * 6000)
    turns = [{"id": str(n), "speaker": "user", "text": "." * 50_000 + str(n)} for n in range(60)]
    dev.transcript_ingest(session="long", turns=turns)
    chain, stopping = [dev.memory_save(text="version 0")["id"]], threading.Event()

    def supersede():
        while not stopping.is_set():
            chain.append(dev.memory_save(text=f"version {len(chain)}", supersedes=chain[-1])["id"])
            rev.message_send(to="dev", text="moving on")

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(supersede)
        try:
            eventually(lambda: len(chain) > 3)
            acknowledged = len(chain)
            archive = back_up(project, tmp_path / "archive")
        finally:
            stopping.set()
        writer.result()

    nodes = archives.records(archive, "graph")[project.id]
    successors = {node["id"]: node["properties"].get("superseded_by") for node in nodes if node["label"] == "Note"}
    kept = chain[: len(successors)]
    assert len(kept) >= acknowledged
    assert successors == dict(zip(kept, [*kept[1:], None], strict=True))
    restore(project, archive)
    assert project.owner.message_status(id=80)["messages"][0]["text"].startswith("79 mail")
    assert dev.transcript_ingest(session="long", turns=turns)["stored"] == 0
    project.owner.project_forget(id=project.id)


def test_a_stream_of_a_later_feature_is_included(solo, tmp_path):
    project, content = solo.project(), bytes(range(256))

    async def on_bus(action):
        async with solo.bus() as bus:
            await action(bus.streams)

    async def create(streams):
        await streams.ensure("TG_LATER", ["tg.later.>"], max_age=3600)
        await streams.append("tg.later.one", content)

    asyncio.run(on_bus(create))
    archive = back_up(project, tmp_path / "archive")
    asyncio.run(on_bus(lambda streams: streams.jetstream.delete_stream("TG_LATER")))

    restore(project, archive)

    assert [stored.data for name, stored in on_the_bus(solo) if name == "TG_LATER"] == [content]


def test_a_damaged_or_newer_archive_is_refused_before_anything_changes(solo, tmp_path):
    project = solo.project()
    dev = project.agent("dev")
    whole = back_up(project, tmp_path / "whole")
    dev.memory_save(text="after")
    (tmp_path / "cut").write_bytes(whole.read_bytes()[:-20])
    header, *rest, _ = archives.lines(whole)
    newer = archives.write(tmp_path / "newer", [header | {"teamgraph_archive": 2}, *rest])

    assert "is damaged: it ends early" in project.cli("restore", tmp_path / "cut", status=1).stderr
    assert "from a newer Teamgraph" in project.cli("restore", newer, status=1).stderr
    assert "No such file" in project.cli("restore", tmp_path / "absent", status=1).stderr
    with pytest.raises(Conflict, match="from a newer Teamgraph"):
        project.owner.restore_begin(header=header | {"bus_format": 2})
    assert texts(dev) == ["after"]


def test_an_interrupted_restore_serves_nothing_until_it_is_run_again(solo, tmp_path):
    project = solo.project()
    dev = project.agent("dev")
    dev.memory_save(text="kept")
    archive = back_up(project, tmp_path / "archive")
    interrupted = project.owner.restore_begin(header=archives.lines(archive)[0])["restore"]
    solo.kill("second broker")
    solo.start("broker", name="second broker")

    for _ in range(12):
        with pytest.raises(Unavailable, match="run `teamgraph restore` again"):
            solo.owner.call("person_list")
    with pytest.raises(Unavailable, match="began restoring"):
        dev.memory_save(text="refused")

    project.cli("restore", archive)
    assert texts(dev) == ["kept"]
    with pytest.raises(Conflict, match="No restore is under way"):
        project.owner.restore_write(restore=interrupted, section={"kind": "graph", "name": project.id}, records="")


def test_only_an_owner_backs_up_restores_or_forgets(solo):
    project = solo.project()
    invitation = project.owner.person_invite(name="grace")["invitation"]
    member = project.as_token(Client(solo.url).log_in(invitation)["token"])

    for caller in (member, project.agent("dev")):
        for operation in ("backup_plan", "backup_read", "restore_begin", "restore_write", "project_forget"):
            with pytest.raises(Forbidden):
                getattr(caller, operation)()


def test_a_forgotten_project_leaves_nothing_in_store_index_or_bus(solo, tmp_path):
    # Otherwise its rule would be a repeat of an earlier sample's, and hold there too.
    forget_every_project(solo)
    project, tokens = sample.fill(solo)
    other = solo.project()
    neighbour = other.agent("dev")
    neighbour.memory_save(text="kept")
    neighbour.message_send(to="dev", text="kept")
    word = f"unrepeatable{random.getrandbits(60)}"
    dev = Api(Client(solo.url, tokens["dev"]))
    dev.memory_save(text=word)
    dev.message_send(to="rev", text=word)
    dev.knowledge_decide(title=word, reasoning="It holds here alone")
    shared = dev.knowledge_constraint(title="No threads", severity="info", technologies=["zlib@1"])["id"]
    assert "Pass --yes" in project.cli("projects", "forget", project.id, status=1).stderr
    assert "Give an id" in project.cli("projects", "forget", "shop", "--yes", status=1).stderr

    project.cli("projects", "forget", project.id, "--yes")

    assert project.id not in other.cli("projects", "list").stdout
    with pytest.raises(Unauthenticated):
        dev.whoami()
    assert not [name for name, stored in on_the_bus(solo) if word.encode() in stored.data]
    left = archives.lines(back_up(other, tmp_path / "archive"))
    assert [line.get("id") for line in left if project.id in str(line) and line.get("label") != "Repo"] == [shared]
    files = [file for folder in ("store", "index") for file in (solo.home / folder).rglob("*") if file.is_file()]
    eventually(lambda: not [file for file in files if file.exists() and word.encode() in file.read_bytes()])
    assert texts(neighbour) == [neighbour.message_wait()["messages"][0]["text"]] == ["kept"]

    project.owner.project_register(id=project.id, name="shop")
    anew = project.agent("rev")
    assert anew.memory_search(query=word)["hits"] == anew.message_wait(timeout_s=0)["messages"] == []


def test_a_forgotten_repository_is_not_named_in_the_teams_knowledge(solo, tmp_path):
    project = solo.project()
    origin = "example.com/acme/takeover"
    project.owner.project_register(id=project.id, name="shop", git_url=f"https://{origin}.git")
    project.agent("dev").knowledge_decide(title="Bid in secret", reasoning="It holds here alone")
    assert origin in str(archives.graph(back_up(project, tmp_path / "before")))
    assert "Did you mean 'shop'?" in project.cli("projects", "forget", "shpo", "--yes", status=1).stderr

    project.owner.project_forget(id=project.id)

    assert origin not in str(archives.lines(back_up(project, tmp_path / "after")))


def test_knowledge_that_outlived_its_projects_is_copied_before_a_restore(solo, tmp_path):
    project = solo.project()
    archive = back_up(project, tmp_path / "archive")
    kept = project.agent("dev").knowledge_constraint(title="No forks", severity="info", technologies=["grpc@1"])["id"]
    forget_every_project(solo)

    undo = json.loads(project.cli("restore", archive, "--json").stdout)["undo_copy"]

    assert ("_organisation", kept) in archives.graph(Path(undo))


def test_the_schedule_keeps_the_newest_archives_and_reports_a_failure(solo, tmp_path):
    folder = tmp_path / "backups"
    folder.write_text("in the way")
    settings = {"TEAMGRAPH_BACKUP_FOLDER": str(folder), "TEAMGRAPH_BACKUP_EVERY_S": "1", "TEAMGRAPH_BACKUP_KEEP": "2"}
    solo.start("maintenance", name="scheduled", settings=settings)
    try:
        eventually(lambda: "the scheduled backup failed" in str(solo.owner.call("status")))
        folder.unlink()
        first = eventually(lambda: sorted(folder.glob("scheduled-*")))[0]
        (folder / "mine.jsonl.gz").write_text("not the schedule's")
        eventually(lambda: not first.exists())
        status = str(solo.owner.call("status"))
    finally:
        solo.stop("scheduled")

    assert "backup_age_seconds" in status and "failed" not in status
    kept = sorted(folder.glob("scheduled-*"))
    assert len(kept) == 2 and (folder / "mine.jsonl.gz").exists()
    assert "is whole" in solo.project().cli("restore", "--check", kept[-1]).stdout
