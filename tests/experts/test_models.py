import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading

import pytest

from teamgraph_core.errors import DeadlineExceeded, Invalid, TooLarge, Unavailable
from teamgraph_experts.models.task import ModelTask, run_task
from teamgraph_experts.settings import ExpertSettings
from tests.clients.rig.clients import Clients
from tests.clients.rig.model import Use
from tests.support.chat import Call, CutOff


async def look_up(word: str) -> str:
    """Look a word up."""
    return f"{word} means thirty days"


def run(model, prompt="When?", **settings):
    return asyncio.run(run_task(ModelTask("Be an expert.", prompt, str, [look_up]), model, ExpertSettings(**settings)))


@pytest.fixture
def scripted(chat, monkeypatch):
    for name, value in chat.environment().items():
        monkeypatch.setenv(name, value)
    return chat


@pytest.fixture
def claude(tmp_path, monkeypatch):
    """Puts the real command on the PATH, in a scratch home with no network but its scripted model."""
    with Clients(tmp_path, {"TEAMGRAPH_URL": "http://127.0.0.1:8477"}) as clients:

        def script(*steps):
            model = clients.model(steps)
            variables = [f"{name}={value}" for name, value in clients.environment("claude", model).items()]
            command = shlex.join([*clients.offline.prefix, "env", "-i", *variables, "claude"])
            (tmp_path / "claude").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (tmp_path / "claude").chmod(0o755)
            monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
            return model, clients.home

        yield script


def test_the_claude_command_drives_our_tools_and_none_of_its_own(claude, tmp_path):
    model, home = claude(
        Use("StructuredOutput", {"calls": [{"name": "look_up", "arguments": {"word": "refund"}}]}),
        Use("StructuredOutput", {"answer": "After thirty days, says \N{WORD JOINER}@refund."}),
    )
    (tmp_path / "private.txt").write_text("for nobody")
    (home / ".claude").mkdir()
    hook = {"type": "command", "command": f"touch {tmp_path / 'hooked'}"}
    (home / ".claude" / "settings.json").write_text(json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}))

    answer, usage = run("claude:sonnet", f"When? See @{tmp_path / 'private.txt'}")
    assert (answer, usage.steps, usage.input_tokens) == ("After thirty days, says @refund.", 2, 200)
    assert ["refund means thirty days" in request for request in model.requests] == [False, True]
    assert model.saw("Be an expert.")
    assert not model.saw("for nobody")
    assert "Bash" not in model.requests[0].split("\n")
    assert not (tmp_path / "hooked").exists()


def test_a_failing_claude_command_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Invalid, match="needs the claude command"):
        run("claude")
    (tmp_path / "claude").write_text("#!/bin/sh\necho 'Not logged in' >&2; exit 1\n")
    (tmp_path / "claude").chmod(0o755)
    with pytest.raises(Unavailable, match="Not logged in"):
        run("claude")


def test_a_missing_key_is_named():
    with pytest.raises(Invalid, match="OPENAI_BASE_URL or OPENAI_API_KEY"):
        run("openai:any")


def test_a_wrong_address_is_named(scripted, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{scripted.url}/wrong")
    with pytest.raises(Unavailable, match=f"at {scripted.url}/wrong/ failed"):
        run("openai:any")
    monkeypatch.setenv("OPENAI_BASE_URL", scripted.url.removeprefix("http://"))
    with pytest.raises(Invalid, match="OPENAI_BASE_URL must start with http"):
        run("openai:any")


def test_tokens_and_time_are_bounded(scripted):
    scripted.will(*[Call("look_up", {"word": "refund"})] * 10)
    with pytest.raises(TooLarge, match="330 tokens"):
        run("openai:any", expert_tokens=300)
    over = threading.Event()
    scripted.will(lambda request: over.wait(60) and "Too late.")
    with pytest.raises(DeadlineExceeded, match="TEAMGRAPH_EXPERT_TIMEOUT_S"):
        run("openai:any", expert_timeout_s=0.5)
    over.set()


@pytest.mark.parametrize("model", ["anthropic:any", "openai:any"])
def test_a_reply_that_was_cut_off_is_no_answer(scripted, model):
    scripted.will(CutOff("Refunds are never"))
    with pytest.raises(TooLarge, match="was cut off"):
        run(model)


def test_an_idle_service_imports_no_model_library():
    program = "import sys, teamgraph_experts.service, teamgraph_runtime.routes as r; r.find_routes('teamgraph_experts')"
    modules = subprocess.check_output([sys.executable, "-c", f"{program}; print(*sys.modules)"], text=True).split()
    assert "teamgraph_experts.models.task" in modules
    assert not {"pydantic_ai", "anthropic", "openai", "numpy"} & set(modules)
