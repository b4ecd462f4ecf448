"""Importing is most of what a hook spends, so one careless import could double it."""

import subprocess
import sys

from tests.support.forwarding import forwarding
from tests.support.hooks import HOOK, HookSession
from tests.support.indexing import indexed

COSTLY = {"asyncio", "dataclasses", "email", "http", "logging", "pathlib", "ssl", "tomllib"}
READ = {"tool_name": "Read", "tool_input": {"file_path": "cart.py"}}
WRITE = {"tool_name": "Bash", "tool_input": {"command": "echo 1 > cart.py"}}


def test_the_everyday_hooks_load_no_costly_module_and_a_read_starts_no_process(deployment):
    project = indexed(deployment, {"cart.py": "TAX = 0.1\n"})
    session = HookSession(project)

    def loaded(command, **fields):
        where = {"cwd": project.root, "env": session.environment | {"PYTHONPROFILEIMPORTTIME": "1"}}
        done = subprocess.run(command, input=session.payload(**fields), capture_output=True, text=True, **where)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    by_any_python = loaded([sys.executable, "-c", "import json"])
    session.fire("SessionStart")  # The first hook has to check the repository, and mint a token.
    session.settle()
    for event, fields, unwanted in (
        ("SessionStart", {}, COSTLY),
        ("UserPromptSubmit", {"prompt": "Hello"}, COSTLY),
        ("PostToolUse", READ, {*COSTLY, "subprocess"}),
        ("PreToolUse", WRITE, {*COSTLY, "subprocess", "teamgraph_core.redaction"}),
        ("PostToolUse", WRITE, COSTLY),
    ):
        modules = loaded([*HOOK, "claude", event], **fields) - by_any_python
        assert "teamgraph_hook.transport" in modules and not modules & unwanted, event


def test_a_prompt_and_a_first_read_make_one_call_each(deployment, tmp_path):
    project, paths = indexed(deployment, {"cart.py": "TAX = 0.1\n"}), []
    with forwarding(deployment.url, fails=lambda path, _: paths.append(path)) as url:
        token = project.agent("dev").token
        session = HookSession(
            project, agent=None, TEAMGRAPH_URL=url, TEAMGRAPH_HOME=str(tmp_path), TEAMGRAPH_TOKEN=token
        )
        session.fire("SessionStart")
        session.settle()
        for event, fields, operation in (
            ("UserPromptSubmit", {"prompt": "What is the tax?"}, "hook_prompt"),
            ("PostToolUse", READ, "hook_after_tool"),
        ):
            paths.clear()
            session.fire(event, **fields)
            assert paths == [f"/v1/{operation}"]
