"""The path of a file from the client through ingestion to memory."""

import asyncio
import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_contracts.operations.indexing import CODE_APPLY
from teamgraph_core.errors import Unavailable
from teamgraph_core.indexing.sync import sync
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_ingestion.files.indexer import MAX_CRASHES, Batch, UnfinishedParses, parse_key
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.streams import subject_token
from tests.ingestion.test_index import upload
from tests.support.deployment import Deployment
from tests.support.indexing import checkout_api, found, index
from tests.support.waiting import eventually


class RecordingClient:
    def __init__(self, project):
        self._client = checkout_api(project).client
        self.calls = []

    def request(self, endpoint, arguments, **options):
        self.calls.append((endpoint.name, arguments))
        return self._client.request(endpoint, arguments, **options)


def recorded_calls(project):
    client = RecordingClient(project)
    return sync(client, find_checkout(project.root)), client.calls


def test_a_files_text_crosses_the_bus_twice_on_its_way_to_a_vector(deployment):
    # A plain word in a comment is unchanged by parsing, and by the spelling out that precedes embedding.
    word, source = b"marmalade", b"def total():\n    return 1  # marmalade\n"
    project = deployment.project(files={"cart.py": source})

    async def index_and_listen():
        async with deployment.bus() as bus:
            everything = await bus.connection.subscribe(">")
            await bus.connection.flush()
            synced = await asyncio.to_thread(index, project, vectors=True)
            await bus.connection.flush()
            return synced, [await everything.next_msg() for _ in range(everything.pending_msgs)]

    synced, messages = asyncio.run(index_and_listen())

    carriers = [each.subject for each in messages if word in each.data or base64.b64encode(source) in each.data]
    assert carriers == ["tg.op.ingestion.index_files", "tg.op.memory.code_apply"]
    assert synced.vectors_pending == 0
    assert "cart.py" in str(project.owner.memory_search(query="total marmalade", without=["keyword"])["hits"])


def test_a_client_needs_three_operations(deployment):
    _, calls = recorded_calls(deployment.project(files={"a.py": "first = 1\n"}))

    assert {name for name, _ in calls} == {"index_wait", "index_manifest", "index_files"}


def test_an_acknowledged_upload_is_searchable_and_is_linked_without_being_asked(project):
    source = b"def acknowledged(): pass\n\ndef caller(): acknowledged()\n"

    project.owner.index_files(files=[upload("a.py", source)])

    assert found(project.owner, "acknowledged") == ["a.py"]
    eventually(lambda: project.owner.index_status()["confirmed_calls"] == 1)


def test_a_file_that_is_skipped_for_its_content_is_uploaded_once_until_it_changes(deployment):
    project = deployment.project(files={"data.bin": bytes(range(256))})
    index(project)

    synced, calls = recorded_calls(project)
    assert (synced.skipped, "index_files" in dict(calls)) == ({"data.bin": "binary"}, False)

    project.commit({"data.bin": "readable"})
    assert (index(project).skipped, found(project.owner, "readable")) == ({}, ["data.bin"])


def test_a_batch_that_the_release_left_queued_is_indexed_and_waited_for(deployment):
    project = deployment.project()
    checkout = find_checkout(project.root).id
    file = {"path": "late.py", "hash": "ab" * 20, "text": "leftover = 1\n"}
    job = {"project": project.id, "checkout": checkout, "overlay": False, "received": 1, "files": [file], "removed": []}

    async def enqueue():
        async with deployment.bus() as bus:
            subject = f"tg.files.{subject_token(project.id)}.{subject_token(checkout)}"
            await bus.streams.append(subject, json.dumps(job).encode())

    asyncio.run(enqueue())

    eventually(lambda: not checkout_api(project).index_wait()["batches"])
    assert found(project.owner, "leftover") == ["late.py"]


def test_a_file_whose_parsing_keeps_killing_ingestion_becomes_a_dead_letter(deployment, project):
    fatal, harmless = upload("fatal.py", b"x = 1"), upload("beside.py", b"unharmed = 1")

    async def record_crashes(*uploads):
        files = [{"path": each["path"], "hash": each["hash"], "text": ""} for each in uploads]
        batch = Batch(project=project.id, checkout="", overlay=False, received=0, files=files, removed=[])
        async with deployment.bus() as bus:
            bucket = Bucket(bus.streams, "TG_PARSING", UnfinishedParses)
            await bucket.put(parse_key(batch.replace(checkout=checkout)), UnfinishedParses(count=MAX_CRASHES))

    checkout = find_checkout(project.root).id
    asyncio.run(record_crashes(fatal, harmless))
    asyncio.run(record_crashes(fatal))

    reply = checkout_api(project).index_files(files=[fatal, harmless])

    assert reply["failed"] == {"fatal.py": "Ingestion stopped 2 times while parsing it."}
    assert found(project.owner, "unharmed") == ["beside.py"]


def test_an_upload_is_not_acknowledged_and_no_file_is_blamed_while_memory_is_down(tmp_path):
    with Deployment(tmp_path, "gateway", "broker", "ingestion", together=True) as stack:
        owner = stack.project().owner

        with pytest.raises(Unavailable, match="memory service is not running"):
            owner.index_files(files=[upload("a.py", b"x = 1")])

        assert owner.index_dead_letters()["dead_letters"] == []


def test_an_upload_outlives_the_ingestion_replica_that_took_it(tmp_path):
    with Deployment(tmp_path, "gateway", "broker", together=True, settings={"TEAMGRAPH_EMBEDDER": "none"}) as stack:
        stack.start("ingestion")
        owner = stack.project().owner
        arguments = {"files": [upload("a.py", b"survivor = 1")]}

        async def kill_ingestion_once_it_has_the_upload(pool):
            async with stack.bus() as bus:
                applies = await bus.connection.subscribe(CODE_APPLY.subject)
                await bus.connection.flush()
                uploading = pool.submit(owner.client.call, "index_files", arguments, timeout_s=120, retry_for_s=120)
                await applies.next_msg(timeout=60)
                stack.kill("ingestion")
                return uploading

        with ThreadPoolExecutor(1) as pool:
            uploading = asyncio.run(kill_ingestion_once_it_has_the_upload(pool))
            stack.start("ingestion", "memory")

        assert uploading.result()["failed"] == {}
        assert (found(owner, "survivor"), owner.index_status()["files"]) == (["a.py"], 1)
