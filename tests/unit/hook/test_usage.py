"""Token counts, from transcripts in the shapes that the real clients write."""

import json
import math
from datetime import UTC, datetime

import pytest

from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.capture.usage import count_tokens
from teamgraph_hook.records import SessionRecord

CLIENTS = ("claude", "codex", "gemini")
REPLY = {"input": 30, "cached": 70, "output": 10}
"""What each reply of `Transcript` used."""


def stamp(second):
    return datetime.fromtimestamp(second, UTC).isoformat()


def times(count):
    return {name: count * value for name, value in REPLY.items()}


def reply_rows(client, number, second):
    if client == "claude":
        counts = {"input_tokens": 5, "cache_creation_input_tokens": 25, "cache_read_input_tokens": 70}
        rows = [
            {"type": "assistant", "message": {"id": f"msg_{number}", "usage": counts | {"output_tokens": output}}}
            for output in (1, 10, 10)
        ]
    elif client == "codex":
        total = {"input_tokens": 100 * number, "cached_input_tokens": 70 * number, "output_tokens": 10 * number}
        rows = [
            {"type": "token_usage_record", "payload": {"thread_token_usage": total}},
            {"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": total}}},
            {"type": "event_msg", "payload": {"type": "token_count", "info": None}},
        ]
    else:
        counts = {"input": 100, "cached": 70, "output": 6, "thoughts": 4, "tool": 0, "total": 110}
        rows = [{"type": "gemini", "id": f"reply-{number}", "tokens": each} for each in (None, counts, counts)]
    return [row | {"timestamp": stamp(second)} for row in rows]


class Transcript:
    def __init__(self, folder, client, **state):
        self.client, self.file, self.replies = client, folder / "chats" / "abc-1.jsonl", 0
        self.record = SessionRecord(str(folder / "sessions"), "abc-1")
        self.record.update(client=client, identity="dev", transcript=str(self.file), **state)

    def add(self, *rows, file=None):
        (file or self.file).parent.mkdir(parents=True, exist_ok=True)
        with (file or self.file).open("a") as stream:
            stream.writelines(f"{json.dumps(row)}\n" for row in rows)

    def reply(self, second, file=None):
        self.replies += 1
        self.add(*reply_rows(self.client, self.replies, second), file=file)

    def cost(self, usd):
        self.add({"type": "cost-state", "totalCostUSD": usd, "hasUnknownModelCost": False})

    def reports(self, until=math.inf):
        count_tokens(self.record, until)
        return [job["arguments"] for _, job in Spool(self.record.folder, "dev").jobs()]

    def totals(self):
        return [report["tokens"] for report in self.reports()]


@pytest.mark.parametrize("client", CLIENTS)
def test_each_reply_counts_once_however_often_it_is_written_or_read(client, tmp_path):
    session = Transcript(tmp_path, client, capture="paused")
    session.reply(10)
    session.reply(20)
    assert session.totals() == session.totals() == [times(2)]
    session.reply(30)
    session.file.write_text("not json\n" + session.file.read_text())
    assert session.totals() == [times(2), times(3)]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_turn_is_reported_in_parts_that_say_when_they_ended(client, tmp_path):
    session = Transcript(tmp_path, client)
    for second in (10, 20, 30):
        session.reply(second)
    session.reports(until=25)
    assert [(report["at"], report["tokens"]) for report in session.reports()] == [
        (stamp(20), times(2)),
        (stamp(30), times(3)),
    ]


@pytest.mark.parametrize("client", CLIENTS)
def test_replies_that_a_fork_copied_are_not_counted_again(client, tmp_path):
    session = Transcript(tmp_path, client, tokens_since=25)
    for second in (10, 20, 30):
        session.reply(second)
    assert session.totals() == [times(1)]


@pytest.mark.parametrize(("client", "folder"), [("claude", "abc-1/subagents"), ("gemini", "abc-1")])
def test_subagents_count_for_their_session_and_other_sessions_do_not(client, folder, tmp_path):
    session = Transcript(tmp_path, client)
    session.reply(10)
    session.reply(20, file=session.file.parent / folder / "agent-1.jsonl")
    session.reply(30, file=session.file.with_name("other.jsonl"))
    assert session.totals() == [times(2)]


def test_cost_is_only_what_the_client_states_of_the_sessions_own_replies(tmp_path):
    session = Transcript(tmp_path, "claude", tokens_since=15)
    session.reply(10)
    session.reply(20)
    session.cost(0.5)
    assert session.totals() == [times(1)]
    session.reply(30)
    session.cost(0.75)
    assert session.totals()[-1] == times(2) | {"cost_usd": 0.25}


def test_a_session_of_teamgraph_work_is_left_for_it_to_count(tmp_path):
    session = Transcript(tmp_path, "claude", unattended=True)
    session.reply(10)
    assert session.totals() == []


def test_what_was_counted_is_not_read_again(tmp_path):
    session = Transcript(tmp_path, "claude")
    session.reply(10)
    session.add({"type": "attachment", "text": "x" * 2000})
    session.totals()
    session.file.write_text(session.file.read_text().replace("msg_1", "msg_9"))
    session.reply(20)
    assert session.totals()[-1] == times(2)


@pytest.mark.parametrize("counts", [5, {"input_tokens": "9", "output_tokens": -3}, {"output_tokens": True}])
def test_what_is_no_count_counts_for_nothing(counts, tmp_path):
    session = Transcript(tmp_path, "claude")
    session.add({"type": "assistant", "timestamp": "soon", "message": {"id": "msg", "usage": counts}})
    session.cost("a lot")
    assert session.totals() == []
