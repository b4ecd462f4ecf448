import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_core.errors import Conflict, NotFound, TeamgraphError


@pytest.fixture
def dev(project):
    return project.agent("dev")


@pytest.fixture
def reviewer(project):
    return project.agent("reviewer")


def texts(mail):
    return [message["text"] for message in mail["messages"]]


def inbox(agent, **arguments):
    return agent.message_wait(timeout_s=0, **arguments)


def test_a_waiting_agent_gets_a_request_over_mcp_and_answers_it(dev, reviewer):
    async def exchange():
        async with dev.mcp() as asker, reviewer.mcp() as answerer:
            waiting = asyncio.create_task(answerer.call_tool("message_wait", {"timeout_s": 50}))
            await asker.call_tool("message_send", {"to": "reviewer", "text": "Review this", "file": "./docs/plan.md"})
            [request] = (await waiting).structured_content["messages"]
            await answerer.call_tool("message_send", {"reply_to": request["id"], "text": "Approved"})
            return request, (await asker.call_tool("message_wait", {})).structured_content["messages"][0]

    request, response = asyncio.run(exchange())
    assert (request["sender"], request["kind"], request["file"]) == ("dev", "request", "docs/plan.md")
    assert (response["sender"], response["text"], response["reply_to"]) == ("reviewer", "Approved", request["id"])


def test_mail_comes_again_until_it_is_acknowledged(dev, reviewer):
    first, second = (dev.message_send(to="reviewer", text=text)["id"] for text in ("one", "two"))
    assert texts(inbox(reviewer)) == texts(inbox(reviewer)) == ["one", "two"]
    assert texts(inbox(reviewer, after=first)) == ["two"]
    mail = inbox(reviewer, after=str(second))
    assert mail["messages"] == []
    assert [request["id"] for request in mail["unanswered"]] == [first, second]


def test_the_sender_sees_stored_then_read_then_answered(dev, reviewer):
    id = dev.message_send(to="reviewer", text="Ready?")["id"]

    def state():
        return dev.message_status(id=id)["messages"][0]["state"]

    reviewer.message_watch()
    assert state() == "stored"
    inbox(reviewer, after=id)
    assert state() == "read"
    assert [message["id"] for message in dev.message_status()["messages"]] == [id]
    reviewer.message_send(reply_to=id, text="Yes")
    assert state() == "answered"
    assert dev.message_status()["messages"] == []


def test_a_request_gets_exactly_one_response_in_a_race(dev, reviewer):
    id = dev.message_send(to="reviewer", text="Ready?")["id"]

    def answer(number):
        try:
            return reviewer.message_send(reply_to=id, text=f"Answer {number}")
        except TeamgraphError as error:
            return error

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(answer, range(8)))
    assert len([outcome for outcome in outcomes if isinstance(outcome, Conflict)]) == 7
    assert len(inbox(dev)["messages"]) == 1


def test_mail_to_an_offline_agent_waits(dev, reviewer):
    assert "queued" in dev.message_send(to="reviewer", text="Hello")["note"]
    assert texts(inbox(reviewer)) == ["Hello"]


def test_a_broadcast_reaches_everyone_else_in_this_project_alone(deployment, project, dev, reviewer):
    tester, stranger = project.agent("tester"), deployment.project().agent("reviewer")
    id = dev.message_send(to="all", text="Freeze at five")["id"]
    assert texts(inbox(reviewer)) == texts(inbox(tester)) == ["Freeze at five"]
    assert texts(inbox(dev)) == texts(inbox(stranger)) == []
    inbox(reviewer, after=id)
    assert dev.message_status(id=id)["messages"][0]["unread_by"] == ["tester"]


def test_a_person_and_an_agent_exchange_mail(project, dev):
    id = dev.message_send(to="@owner", text="May I?")["id"]
    project.owner.message_send(reply_to=id, text="Go ahead")
    assert inbox(dev)["messages"][0]["sender"] == "@owner"
    assert texts(project.owner.message_history()) == ["May I?", "Go ahead"]
    with pytest.raises(NotFound, match="@owner"):
        dev.message_send(to="@ownr", text="May I?")


def test_a_retry_with_the_same_key_sends_once(dev, reviewer):
    arguments = {"to": "reviewer", "text": "Once"}
    assert len({dev.client.call("message_send", arguments, key="k1")["id"] for _ in range(3)}) == 1
    dev.client.call("message_send", {**arguments, "text": "Another"}, key="k1")
    assert texts(inbox(reviewer)) == ["Once", "Another"]
