"""Importing is most of what a hook spends, so one careless import could double it."""

import subprocess
import sys

from tests.support.hooks import HOOK, HookSession

COSTLY = {"asyncio", "dataclasses", "email", "http", "logging", "ssl"}


def test_the_everyday_hooks_load_no_costly_module(project):
    session = HookSession(project, PYTHONPROFILEIMPORTTIME="1")

    def loaded(command, **fields):
        where = {"cwd": project.root, "env": session.environment}
        done = subprocess.run(command, input=session.payload(**fields), capture_output=True, text=True, **where)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    by_any_python = loaded([sys.executable, "-c", "import json"])
    write = {"tool_name": "Bash", "tool_input": {"command": "echo 1 > cart.py"}}
    for event, fields in (("UserPromptSubmit", {"prompt": "Hello"}), ("PreToolUse", write), ("PostToolUse", write)):
        loaded([*HOOK, "claude", event], **fields)  # The first may have to brief the session, or fetch the policy.
        modules = loaded([*HOOK, "claude", event], **fields) - by_any_python
        assert "teamgraph_core.client.transport" in modules and not modules & COSTLY, event
