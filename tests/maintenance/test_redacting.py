import asyncio
import json

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.messages import MESSAGE_SEND
from teamgraph_memory.code.outlines import Place
from teamgraph_memory.notes.topics import topic_links
from teamgraph_memory.store.port import ORGANISATION, Edge, Node
from tests.e2e.test_secrets import content
from tests.maintenance.rig import Graph, by_step, run_cycle
from tests.support.indexing import index

SECRET = "qp83lm27" + "xc45vb69"
LEAK, CLEAN = f"Connect with mysql -p{SECRET} shop", "Connect with mysql -p[REDACTED] shop"
TURN = {"id": "1", "speaker": "user", "text": "Hello", "time": "2030-01-01T00:00:00Z"}


def mail_past_the_gateway(project, text):
    async def send():
        async with project.deployment.bus() as bus:
            await bus.forward(MESSAGE_SEND, {"to": "dev", "text": text}, Caller.service("maintenance", project.id))

    asyncio.run(send())


def test_a_cycle_redacts_what_an_earlier_release_stored_and_only_once(each_store):
    project = each_store.project(files={"notes.md": "How to connect\n"})
    graph, knowledge, dev = Graph(project), Graph(project, ORGANISATION), project.agent("dev")
    note = dev.memory_save(text="A note")["id"]
    decision = dev.knowledge_decide(title=f"Database of {project.id}", reasoning="It is there")["id"]
    dev.transcript_ingest(session="s", turns=[TURN])
    dev.activity_record(session="s", commands=["ls"])
    index(project)
    chunk = graph.one("Chunk", path="notes.md")
    leaked = Node(Place(project.id, "", "notes.md").chunk_id(LEAK, 0), "Chunk", {**chunk.props, "text": LEAK})
    graph.commit(delete_nodes=[chunk.id], nodes=[leaked], edges=[Edge(leaked.id, "PART_OF", chunk.props["parent"])])
    graph.edit(graph.one("Note"), text=LEAK, title=LEAK)
    topics, links = topic_links(project.id, graph.one("Note"))
    graph.commit(nodes=topics, edges=links)
    graph.edit(graph.one("Turn"), text=LEAK)
    graph.edit(graph.one("Command"), command=LEAK)
    knowledge.edit(knowledge.one("Decision", title=f"Database of {project.id}"), reasoning=LEAK, text=LEAK)
    check = {"kind": "command", "forbid": ["psql"]}
    rule = project.owner.rule_add(title=f"Client of {project.id}", checks=[check])["id"]
    leaked_check = json.dumps(check | {"instead": LEAK, "good": LEAK})
    knowledge.edit(knowledge.one("DesignRule", title=f"Client of {project.id}"), checks=[leaked_check])
    mail_past_the_gateway(project, LEAK)
    index(project, vectors=True)
    vector = graph.vector(leaked)

    changed = by_step(run_cycle(project.owner), "changed")["repair"]

    assert (changed["entries_redacted"], changed["records_redacted"]) == (7, 1)
    assert dev.knowledge_trace(rule_id=rule)["rule"]["checks"] == [check | {"instead": CLEAN}]
    assert dev.memory_get(id=note)["text"] == dev.memory_get(id=decision)["text"] == CLEAN
    assert dev.message_wait()["messages"][0]["text"] == graph.one("Command").props["command"] == CLEAN
    assert graph.one("Turn").props["text"] == graph.one("Chunk", path="notes.md").props["text"] == CLEAN
    assert [topic.props["name"] for topic in graph.find("Topic")] == [CLEAN.lower()]
    assert graph.vector(leaked).digest not in ("", vector.digest)
    assert dev.memory_search(query=SECRET, without=["vector"])["hits"] == []
    files = [file for file in project.deployment.folder.rglob("*") if SECRET.encode() in content(file)]
    assert files == []

    graph.edit(graph.one("Turn"), text=LEAK)
    assert by_step(run_cycle(project.owner), "changed") == {}
    assert graph.one("Turn").props["text"] == LEAK, "the store is read once for each version of the rules"
