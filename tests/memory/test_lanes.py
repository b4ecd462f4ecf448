import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_core.errors import Forbidden, NotFound


def texts(api, query, **filters):
    return [hit["text"] for hit in api.memory_search(query=query, kinds=["note"], limit=100, **filters)["hits"]]


def test_lanes_with_like_names_keep_their_own_notes(each_store):
    lanes = ["qa-web", "qa_web", "qa", "main", str(uuid.uuid4())]
    dev = each_store.project(f"[project]\nlanes = {json.dumps(lanes)}").agent("dev")
    for lane in lanes:
        dev.memory_save(text=f"smoke run of {lane}", lane=lane)
    for lane in lanes:
        assert texts(dev, "smoke run", lanes=[lane]) == [f"smoke run of {lane}"]


def test_isolated_agents_who_write_at_once_never_cross(deployment):
    project = deployment.project("[project]\nisolated = true")
    agents = {name: project.agent(name) for name in ("a", "b", "c", "d")}

    def write(name):
        for number in range(100):
            agents[name].memory_save(text=f"finding {number}", tags=[name])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, agents))
    for name, agent in agents.items():
        assert [note["tags"] for note in agent.memory_notes()["notes"]] == [[name]] * 100
        assert {hit["author"] for hit in agent.memory_search(query="finding", limit=100)["hits"]} == {name}


def test_a_private_note_shows_nowhere_until_it_is_promoted(each_store):
    project = each_store.project()
    dev, rev = project.agent("dev"), project.agent("rev")
    plan = rev.memory_save(title="Plan", text="Release on Friday")["id"]
    doubt = dev.memory_save(title="Doubt", text="[[Plan]] is too tight", lane="private")["id"]

    assert "[[Plan]] is too tight" not in texts(rev, "plan too tight")
    assert "backlinks" not in rev.memory_get(id=plan)
    for attempt in (rev.memory_get, rev.memory_forget, lambda id: rev.memory_edit(id=id, lane="shared")):
        with pytest.raises(NotFound):
            attempt(id=doubt)
    with pytest.raises(NotFound):
        each_store.project().agent("dev").memory_get(id=plan)

    dev.memory_edit(id=doubt, lane="shared")
    assert texts(rev, "too tight")[0] == "[[Plan]] is too tight"
    assert [link["id"] for link in rev.memory_get(id=plan)["backlinks"]] == [doubt]


def test_a_role_reads_and_writes_only_the_lanes_it_is_granted(deployment):
    project = deployment.project(
        '[project]\nlanes = ["legal"]\n[roles.intern.lanes]\nread = ["shared"]\nwrite = []\n',
    )
    intern, dev = project.agent("intern"), project.agent("dev")
    shared = dev.memory_save(text="Contracts live in the wiki")["id"]
    dev.memory_save(text="Contracts end in May", lane="legal")

    assert texts(intern, "contracts") == ["Contracts live in the wiki"]
    assert intern.memory_save(text="Ask about contracts")["lane"] != "shared"
    with pytest.raises(Forbidden, match="may not read the lane 'legal'"):
        intern.memory_search(query="contracts", lanes=["legal"])
    with pytest.raises(Forbidden, match="may not write to the lane 'shared'"):
        intern.memory_edit(id=shared, text="Contracts are gone")


def test_routing_names_who_knows_and_shows_nothing_of_what(each_store):
    project = each_store.project("[project]\nisolated = true\n[roles.lead]\norchestrator = true")
    lead, payments, web = (project.agent(name) for name in ("lead", "payments", "web"))
    payments.memory_save(text="Refunds are reconciled nightly against the Zephyr ledger")
    web.memory_save(text="The navigation bar collapses on small screens")

    routing = lead.memory_route(text="how are refunds reconciled?")
    assert routing["routes"][0]["agents"] == ["payments"]
    assert "Zephyr" not in json.dumps(routing)
    with pytest.raises(Forbidden, match="orchestrators"):
        web.memory_route(text="refunds")
