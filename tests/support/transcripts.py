"""Writes past sessions where the clients keep them, with the fields of theirs that we read."""

import hashlib
import json
import re
import uuid
from datetime import UTC, datetime, timedelta


class PastSessions:
    """Each turn is said a minute after the last, and a session's turns are the person's and the agent's in turn."""

    def __init__(self, home):
        self.home = home
        self.now = datetime(2025, 3, 1, 9, tzinfo=UTC)
        self.settings = {
            "CLAUDE_CONFIG_DIR": str(home / "claude"),
            "CODEX_HOME": str(home / "codex"),
            "GEMINI_CLI_HOME": str(home),
        }

    def tick(self):
        self.now += timedelta(minutes=1)
        return self.now.isoformat()

    def claude(self, folder, *contents, branch="main", file=None):
        file = file or self.home / "claude/projects" / re.sub(r"\W", "-", str(folder)) / f"{uuid.uuid4()}.jsonl"
        for number, content in enumerate(contents):
            row = {"type": "assistant" if number % 2 else "user", "uuid": str(uuid.uuid4()), "timestamp": self.tick()}
            append(file, row | {"cwd": str(folder), "gitBranch": branch, "message": {"content": content}})
        return file

    def codex(self, folder, *contents, **about):
        """In the layout of Codex 0.110. A content that is no text is an item that was sent to or from the model."""
        id = str(uuid.uuid4())
        file = self.home / f"codex/sessions/2025/03/01/rollout-2025-03-01T09-00-00-{id}.jsonl"
        rows = [("session_meta", {"id": id, "cwd": str(folder), "git": {"branch": "tax"}, **about})]
        for number, content in enumerate(contents):
            said = {"type": "agent_message" if number % 2 else "user_message", "message": content}
            rows.append(("event_msg", said) if isinstance(content, str) else ("response_item", content))
        append(file, *({"timestamp": self.tick(), "type": kind, "payload": payload} for kind, payload in rows))
        return file

    def gemini(self, folder, *texts, calls=(), as_document=False, **about):
        id, digest = str(uuid.uuid4()), hashlib.sha256(str(folder).encode()).hexdigest()
        about = {"sessionId": id, "projectHash": digest, "startTime": self.tick(), "messages": [], **about}
        rows = [
            {"id": str(uuid.uuid4()), "timestamp": self.tick(), "type": "gemini" if n % 2 else "user", "content": text}
            for n, text in enumerate(texts)
        ]
        rows[-1]["toolCalls"] = list(calls)
        file = self.home / f".gemini/tmp/{digest}/chats/session-{id[:8]}.{'json' if as_document else 'jsonl'}"
        append(file, *([about | {"messages": rows}] if as_document else [about, *rows]))
        return file


def append(file, *rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as opened:
        opened.writelines(f"{json.dumps(row)}\n" for row in rows)
