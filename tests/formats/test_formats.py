"""What an earlier release stored opens whole, and what a later one stored is refused untouched."""

import asyncio
import gzip
import json
import shutil
from pathlib import Path

import pytest

from teamgraph_core.client.http import Client
from teamgraph_core.client.membership import register
from teamgraph_core.workspace.checkout import find_checkout
from tests.support import archives, sample
from tests.support.deployment import Deployment
from tests.support.indexing import index

FIXTURES = sorted(Path(__file__).parent.glob("version_*"))


@pytest.fixture(scope="module", params=FIXTURES, ids=lambda fixture: fixture.name)
def fixture(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(fixture, tmp_path_factory):
    """Today's services on the fixture's store and bus."""
    # So no vector is made anew, and nothing expires as the fixture ages.
    settings = {"TEAMGRAPH_EMBEDDER": "none", "TEAMGRAPH_MAINTENANCE_EVERY_S": "0"}
    deployment = Deployment(tmp_path_factory.mktemp("upgraded"), together=True, settings=settings)
    store = deployment.home / "store" / "graph.sqlite3"
    store.parent.mkdir(parents=True)
    store.write_bytes(gzip.decompress((fixture / "graph.sqlite3.gz").read_bytes()))
    shutil.unpack_archive(fixture / "bus.zip", deployment.folder / "nats")
    with deployment:
        yield deployment


def assert_whole(deployment, fixture, scratch):
    expected = json.loads((fixture / "expected.json").read_text())
    tokens = {agent: f"tg_{token}" for agent, token in expected["tokens"].items()}
    answers = sample.ask(deployment.url, tokens, expected["questions"])
    assert sample.kept(answers, expected["answers"]) == expected["answers"]
    deployment.project().cli("backup", scratch / "now")
    graph = archives.graph(fixture / "archive.jsonl.gz")
    assert sample.kept(archives.graph(scratch / "now"), graph) == graph


def test_the_store_and_the_bus_open_whole(upgraded, fixture, tmp_path):
    assert_whole(upgraded, fixture, tmp_path)


def test_files_that_an_older_parser_read_are_asked_for_again(upgraded, fixture):
    token = json.loads((fixture / "expected.json").read_text())["tokens"]["dev"]
    project = upgraded.project(files=sample.FILES)
    hashes = {path: project.git("rev-parse", f"HEAD:{path}").strip() for path in sample.FILES}
    index(project)

    assert Client(upgraded.url, f"tg_{token}").call("index_manifest", {"files": hashes})["changed"] == list(hashes)
    assert project.owner.index_manifest(files=hashes)["changed"] == []


def test_the_archive_restores_whole(upgraded, fixture, tmp_path):
    upgraded.project().cli("restore", fixture / "archive.jsonl.gz", "--no-undo-copy")

    assert_whole(upgraded, fixture, tmp_path)


def test_the_policy_means_what_it_meant_and_a_newer_one_is_refused(upgraded, fixture):
    project = upgraded.project()
    policy = Path(shutil.copy(fixture / "teamgraph.toml", project.root))
    expected = json.loads((fixture / "expected.json").read_text())["answers"][0]["policy"]

    # The fixture does not hold the repository that the policy was written in.
    register(Client(upgraded.url, upgraded.owner.token, project=expected["project"]["id"]), find_checkout(project.root))
    project.cli("apply")
    policy.write_text(policy.read_text().replace("version = 1", "version = 999\nof_the_future = true"))
    refusal = project.cli("apply", status=1).stderr

    assert "version 999 is newer" in refusal
    assert sample.kept(json.loads(project.cli("call", "project_get", "--json").stdout)["policy"], expected) == expected


def test_a_newer_bus_is_refused_untouched(tmp_path):
    newer = Deployment(tmp_path)

    async def streams(mark=False):
        async with newer.bus() as bus:
            if mark:
                await bus.deployment_id()
                await bus.streams.append("$KV.TG_DEPLOYMENT.deployment", b'{"id": "later", "format": 999}')
            return {each.config.name: each.state.last_seq for each in await bus.streams.jetstream.streams_info()}

    newer.start_bus()
    try:
        before = asyncio.run(streams(mark=True))

        assert newer.launch("broker", "memory").wait() == 1

        assert "format 999, from a newer Teamgraph" in newer.log("broker")
        assert asyncio.run(streams()) == before
        assert not (newer.home / "store").exists()
    finally:
        newer.kill("nats")
