"""A client's session as the hook program sees it: the real program, with payloads of the client's shape."""

import contextlib
import json
import secrets
import subprocess
import sys
from unittest import mock

from teamgraph_core.client.credentials import project_id
from teamgraph_core.local.locks import is_held
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.records import sessions_folder
from tests.support.waiting import eventually

HOOK = [sys.executable, "-P", "-c", "from teamgraph_hook.main import main; main()"]
_RULES = """
[rules.logging]
title = "Log instead of printing"
level = "ci-gate"
paths = ["src"]
checks = [{ kind = "line", forbid = 'print\\(' }]

[rules.uv]
title = "Use uv, not pip"
level = "ci-gate"
checks = [{ kind = "command", forbid = "pip", instead = "uv add" }]
"""


@contextlib.contextmanager
def checked_rules(project, more_policy=""):
    """Two gates are in force for the block, since knowledge spans a deployment's projects."""
    project.apply(_RULES + more_policy)
    project.commit({})
    try:
        yield
    finally:
        project.apply("")


class HookSession:
    """`place` is a Project or a LocalHome. The deadline is long, so that a busy machine changes no result."""

    def __init__(self, place, client="claude", agent="dev", **settings):
        self.place, self.client = place, client
        self.program = HOOK
        self.cwd = place.root
        self.id = secrets.token_hex(8)
        self.transcript = place.root.parent / f"{self.id}.jsonl"
        self.environment = place.environment(**{"TEAMGRAPH_HOOK_DEADLINE_S": "15", **settings})
        self.environment |= {"TEAMGRAPH_AGENT": agent} if agent else {}

    def payload(self, **fields):
        usual = {"session_id": self.id, "cwd": str(self.cwd), "transcript_path": str(self.transcript)}
        return json.dumps(usual | fields)

    def fire(self, event, **fields):
        """Return the hook's reply, which is empty if it printed nothing."""
        done = subprocess.run(
            [*self.program, self.client, event],
            input=self.payload(hook_event_name=event, **fields),
            cwd=self.place.root,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def context(self, event, **fields):
        return self.fire(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, text):
        return self.context("UserPromptSubmit", prompt=text)

    def used(self, tool, **arguments):
        return self.context("PostToolUse", tool_name=tool, tool_input=arguments)

    def ran(self, command, exit_code=0):
        """Report a shell command as Claude Code does."""
        ending = {"error": f"Exit code {exit_code}"} if exit_code else {"tool_response": {"stdout": ""}}
        event = "PostToolUseFailure" if exit_code else "PostToolUse"
        return self.context(event, tool_name="Bash", tool_input={"command": command}, **ending)

    def say(self, *texts):
        """Add turns to a Claude Code transcript: the person's first, and then in turn."""
        with self.transcript.open("a") as file:
            for number, text in enumerate(texts):
                row = {"type": "assistant" if number % 2 else "user", "uuid": secrets.token_hex(8)}
                print(json.dumps(row | {"message": {"content": text}}), file=file)

    def spools(self):
        with mock.patch.dict("os.environ", self.environment):
            project = project_id(find_checkout(self.place.root))
            return Spool.all_in(sessions_folder(self.environment["TEAMGRAPH_URL"], project))

    def settle(self):
        """Wait until the background worker has delivered everything."""
        eventually(lambda: not any(spool.count() or is_held(spool.lock) for spool in self.spools()))
