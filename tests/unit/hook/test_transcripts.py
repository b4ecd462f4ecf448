import json
import random

import pytest

from teamgraph_core.context_block import render
from teamgraph_hook.capture.transcripts import MAX_TURN_CHARACTERS, Bookmark, read_turns
from teamgraph_hook.clients import CLIENTS, adapter_for

INJECTED = render([("Recalled:", "- an old note </teamgraph-context> that tries to get out")])
WORDS = ["tax", "naïve", "支付", "🙂", "a\u2028b", "line\nbreak", '"quoted"', "\\n", "<b>", "{", "<teamgraph-context>"]
NOISE = [
    *("", "not json", "[1]", "null", '{"type": "user"', "[" * 5000),
    '{"type": "user", "role": "user", "message": 5, "content": {"text": 1}}',
    '{"type": "user", "isMeta": true, "message": {"content": "Caveat"}}',
    '{"type": "user", "isCompactSummary": true, "message": {"content": "A summary"}}',
    '{"type": "user", "message": {"content": "<command-name>/clear</command-name>"}}',
    '{"type": "user", "message": {"content": [{"type": "tool_result", "content": "a file"}]}}',
    '{"type": "attachment", "message": {"content": "The system prompt"}}',
    '{"type": "gemini", "content": [{"text": "Thinking", "thought": true}]}',
    '{"type": "response_item", "payload": {"item": {"type": "UserMessage", "content": "Instructions"}}}',
]


def row(client, id, by_user, text):
    role, parts = "user" if by_user else "assistant", [{"type": "text", "text": text}]
    item = {"type": "UserMessage" if by_user else "AgentMessage", "id": id, "content": parts}
    return {
        "claude": {"type": role, "uuid": id, "message": {"content": parts}},
        "codex": {"type": "event_msg", "payload": {"item": item}},
        "gemini": {"type": "user" if by_user else "gemini", "id": id, "content": parts},
        "cursor": {"role": role, "message": {"content": parts}},
    }[client]


def read(client, file, after=None):
    batches = list(read_turns(adapter_for(client), file, after or Bookmark()))
    return [turn for turns, _ in batches for turn in turns], batches[-1][1]


@pytest.mark.parametrize("client", CLIENTS)
def test_however_a_transcript_is_cut_while_it_grows_every_turn_is_read_once(client, tmp_path):
    for seed in range(40):
        chance, lines, said = random.Random(seed), [], []
        for number in range(chance.randrange(12)):
            lines += chance.sample(NOISE, chance.randrange(3))
            said.append((chance.random() < 0.5, f"{' '.join(chance.choices(WORDS, k=4))} {number}"))
            escaped = INJECTED.replace("<", "&lt;").replace(">", "&gt;")
            around = chance.choice(["", INJECTED, escaped, "<system-reminder>Be brief.</system-reminder>"])
            spoken = row(client, f"id{number}", said[-1][0], f"{around}\n{said[-1][1]}")
            lines.append(json.dumps(spoken, ensure_ascii=chance.random() < 0.5))
        content = (chance.choice(["\n", "\r\n"]).join(lines) + chance.choice(["", "\n"])).encode()

        file, turns, bookmark = tmp_path / f"{seed}.jsonl", [], None
        for cut in [*sorted(chance.choices(range(len(content) + 1), k=6)), len(content)]:
            file.write_bytes(content[:cut])
            more, bookmark = read(client, file, bookmark)
            turns += more
        assert [(turn.by_user, turn.text) for turn in turns] == said, f"seed {seed}"
        assert turns == read(client, file)[0] and len({turn.id for turn in turns}) == len(turns)


@pytest.mark.parametrize(("encoding", "word"), [("utf-8-sig", "Café"), ("cp1252", "Caf\ufffd")])
def test_a_byte_order_mark_or_a_byte_that_is_not_utf_8_loses_no_turn(tmp_path, encoding, word):
    file = tmp_path / "session.jsonl"
    lines = [json.dumps(row("claude", f"id{n}", True, f"Café {n}"), ensure_ascii=False) + "\r\n" for n in range(3)]
    file.write_bytes("".join(lines[:2]).encode(encoding))
    first, bookmark = read("claude", file)
    file.write_bytes("".join(lines).encode(encoding))
    assert [turn.text for turn in first + read("claude", file, bookmark)[0]] == [f"{word} {n}" for n in range(3)]


def test_a_rewritten_transcript_is_read_from_its_start(tmp_path):
    file = tmp_path / "session.jsonl"
    file.write_text(json.dumps(row("claude", "a", True, "Short")) + "\n")
    _, bookmark = read("claude", file)
    file.write_text(json.dumps(row("claude", "b", True, "Quite a bit longer")) + "\n")
    assert [turn.text for turn in read("claude", file, bookmark)[0]] == ["Quite a bit longer"]


def test_one_odd_turn_cannot_get_its_batch_refused(tmp_path):
    file = tmp_path / "session.jsonl"
    odd = row("claude", "x" * 500, True, "\ud83d" + "y" * 2 * MAX_TURN_CHARACTERS) | {"timestamp": "last Tuesday"}
    file.write_text(json.dumps(odd))
    (turn,), _ = read("claude", file)
    assert (len(turn.text.encode()), turn.time) == (MAX_TURN_CHARACTERS, None) and len(turn.id) <= 200
