"""A reply is read as its model, and printed as it was sent."""

import json
from types import SimpleNamespace

import pytest

from teamgraph_cli.calls import call
from teamgraph_cli.output import to_json
from teamgraph_cli.project import PROJECT_GET
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.board import TASK_LIST, TaskList
from teamgraph_core.errors import TeamgraphError

TASK = {"id": 1, "title": "Größe", "creator": "neo", "updated": "2025-03-31T14:00:00.250000Z", "detail": None}


def answering(reply, sent=None):
    def answer(name, arguments, **_):
        if sent is not None:
            sent.append((name, arguments))
        return reply

    return SimpleNamespace(call=answer, url="http://gateway.test")


def test_only_the_given_arguments_are_sent():
    sent = []
    call(answering({"tasks": []}, sent), TASK_LIST, TaskList(id=1, status=None))
    assert sent == [("task_list", {"id": 1})]


def test_json_keeps_a_newer_deployments_fields_and_adds_no_default():
    wire = {"tasks": [TASK | {"estimate": {"hours": None}}], "sprint": 4}
    reply = call(answering(wire), TASK_LIST, TaskList())
    assert (reply.tasks[0].priority, reply.tasks[0].updated.year) == ("medium", 2025)
    assert json.loads(to_json(reply)) == wire
    assert json.loads(to_json({"open": reply.tasks})) == {"open": wire["tasks"]}


def test_a_newer_deployments_policy_is_read():
    wire = {"id": "a", "name": "shop", "policy": {"version": 2, "roles": {"dev": {"toolsets": ["new"]}}, "quotas": {}}}
    assert json.loads(to_json(call(answering(wire), PROJECT_GET, NoArguments()))) == wire


def test_a_reply_that_cannot_be_read_is_not_blamed_on_an_argument():
    with pytest.raises(TeamgraphError, match=r"reply to task_list.*tasks: required.*Install") as raised:
        call(answering({}), TASK_LIST, TaskList())
    assert raised.value.code == "internal"
