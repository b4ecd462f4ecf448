"""The manual's examples, run as they are printed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.docs.references import ROOT
from tests.docs.test_manual import blocks
from tests.support.deployment import Deployment


def run(project, page):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "".join(blocks(ROOT / "docs" / page, "sh"))
    done = subprocess.run(
        ["sh", "-ec", script], cwd=project.root, env=project.environment(PATH=path), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_mail_example(project):
    assert "Is the rounding right?" in run(project, "messaging.md")
    assert project.agent("dev").message_wait()["messages"][0]["text"] == "Yes: half-even."


def test_the_notes_example(project):
    assert "Invoices round half-even" in run(project, "notes.md")
    assert "[[Tax]]" in (project.root / "vault" / "Rounding.md").read_text()


def test_one_declaration_and_one_handler_make_a_tool(tmp_path):
    for folder in ("libs", "services"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for code in blocks(ROOT / "docs" / "architecture.md", "python"):
        file = tmp_path / code.partition("\n")[0].removeprefix("# ")
        file.parent.mkdir(exist_ok=True)
        file.with_name("__init__.py").touch()
        file.write_text(code)
    settings = {"PYTHONPATH": f"{tmp_path / 'libs'}:{tmp_path / 'services'}", "TEAMGRAPH_EMBEDDER": "none"}
    with Deployment(tmp_path / "run", "gateway", "broker", "memory", settings=settings, together=True) as deployment:
        dev = deployment.project().agent("dev")
        dev.memory_save(text="Invoices round half-even")
        assert json.loads(dev.tool("note_count").content[0].text) == {"notes": 1}
