"""How the broker words who an agent is, its mail, and the reminder before a stop."""

import tomllib
from datetime import UTC, datetime

from teamgraph_broker.briefing import wording
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.hooks import StopRequest
from teamgraph_contracts.operations.messages import Mail, Message
from teamgraph_contracts.operations.presence import Teammate
from teamgraph_contracts.policy.document import Policy

LEAD = Caller(kind="agent", name="ann", role="lead")
ROLES = """
[roles.lead]
orchestrator = true
instructions = "Merge last. "
handoff = "handoff"
paths = {modify = ["src", "!src/vendor"]}
"""


def message(id, kind="request", text="Is the build green?"):
    return Message(id=id, kind=kind, sender="rev", to="dev", text=text, time=datetime.now(UTC))


def identity(policy, agents=(), sandboxed=False):
    entries = wording.identity(LEAD, Policy.parse(tomllib.loads(policy)), agents, sandboxed=sandboxed)
    return [entry.text for entry in entries]


def test_the_roster_leaves_out_the_agent_and_has_those_online_first():
    agents = [
        Teammate(name="ann", role="lead", status="busy"),
        Teammate(name="bob", role="dev", status="offline"),
        Teammate(name="cy", role="dev", status="busy", doing="tests"),
    ]
    who, roster = identity("", agents)
    assert who.startswith("You are ann, with the role lead.")
    assert roster == "Your team: cy (dev, busy: tests); bob (dev, offline)."


def test_a_role_brings_its_instructions_and_paths_and_a_sandbox_its_commands():
    _, instructions, paths, handoff, borrowing, roster = identity(ROLES)
    assert instructions == "Merge last." and "handoff/" in handoff and "teamgraph team borrow" in borrowing
    assert paths == (
        "You may read: everything. You may create, delete: handoff. You may modify: src, handoff except src/vendor."
    )
    assert roster == "Your team: nobody else yet."
    *_, put, commit, _ = identity(ROLES, sandboxed=True)
    assert "teamgraph team put" in put and "teamgraph team commit" in commit


def test_new_mail_is_previewed_and_counted_and_leaves_out_what_the_agent_has():
    mail = Mail(messages=[message(id, text="x" * 400) for id in range(1, 13)])
    entries = wording.new_mail(mail, newer_than=1, skipped=[2])
    assert entries[0].text == f"- request 3 from rev: {'x' * 300}…"
    assert [entry.message for entry in entries] == [*range(3, 11), 12] and entries[-1].text == "- and 2 more"


def test_a_request_holds_up_one_stop_and_brings_other_new_mail():
    mail = Mail(unanswered=[message(1)], messages=[message(2), message(3, "notice")])
    reminder = wording.stop_reminder(mail, StopRequest(reminded=[1]))
    assert (reminder.reminded, reminder.newest_message) == ([2], 3)
    assert [reminder.text.count(each) for each in ("request 1", "request 2", "notice 3")] == [0, 1, 1]
    assert wording.stop_reminder(mail, StopRequest(reminded=[1, 2])).text == ""
    assert wording.stop_reminder(mail, StopRequest(may_remind=False)).text == ""
