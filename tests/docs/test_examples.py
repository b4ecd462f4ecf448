"""The manual's examples, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from teamgraph_cli.team.starter import WORKFLOW_TABLE
from tests.docs.references import ROOT
from tests.docs.test_manual import blocks
from tests.support.deployment import Deployment
from tests.support.indexing import index, index_history, indexed
from tests.support.local_stack import LocalHome
from tests.support.team import team_project

PROGRAMS = Path(sys.executable).parent
# By their first line. test_manual.py still checks that their commands and options exist.
NOT_RUN = (
    "make run",  # tests/examples runs its script.
    "teamgraph init --team",  # These two start real clients, as tests/clients does.
    "teamgraph team up",
    "deploy/up.sh",  # These two need Docker.
    "teamgraph backup ~/team.jsonl.gz",
)
CART = """\
class Cart:
    def total(self):
        return 0


def pay(cart: Cart):
    return cart.total()
"""
LIMITS_TEST = """\
import unittest

from src.limits import LIMIT


class Limits(unittest.TestCase):
    def test_a_cart_takes_something(self):
        self.assertGreater(LIMIT, 0)
"""


def examples(page):
    return [block for block in blocks(ROOT / page, "sh") if not block.startswith(NOT_RUN)]


def shell(script, folder, environment, status=0):
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def environment_of(project):
    return project.environment(PATH=f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")


def run(project, page, status=0):
    return shell("".join(examples(f"docs/{page}")), project.root, environment_of(project), status)


def test_the_readme_and_then_operations_in_an_empty_home(tmp_path):
    clone, path = tmp_path / "clone", f"{tmp_path}/.local/bin{os.pathsep}{os.defpath}"
    (clone / ".venv").mkdir(parents=True)
    (clone / ".venv/bin").symlink_to(PROGRAMS)
    with LocalHome(tmp_path, HOME=str(tmp_path), PATH=path, BROWSER="true", TEAMGRAPH_EMBEDDER="none") as home:
        (home.root / "invoices.py").write_text("def round_invoice(cents):\n    return round(cents)\n")
        (tmp_path / "your").mkdir()
        (tmp_path / "your/repository").symlink_to(home.root)

        assert "invoices.py:1" in shell("".join(examples("README.md")), clone, home.environment())

        # Backwards, because the page's first example ends by stopping the stack.
        shown = shell("".join(reversed(examples("docs/operations.md"))), home.root, home.environment())
        assert "Cycle 1 of shop" in shown and "a search finds" in shown
        assert (home.root / "team.jsonl.gz").exists()


def test_sessions(project):
    assert "No session has left work" in run(project, "sessions.md")


def test_clients(project):
    assert "Created .mcp.json" in run(project, "clients.md")
    assert not (project.root / ".mcp.json").exists()


def test_memory(deployment):
    project = indexed(deployment, {"src/cart.py": CART})

    shown = run(project, "memory.md")

    assert "src/cart.py:1" in shown and "Invoices round half-even" in shown and '"pay"' in shown
    assert "[[Tax]]" in (project.root / "vault" / "Rounding.md").read_text()
    assert project.owner.memory_search(query="staging port", kinds=["conversation"])["hits"]


def test_history(deployment):
    project = indexed(deployment, {"src/cart.py": CART})
    project.commit({"src/cart.py": CART.replace("return 0", "return 1")}, "Charge for the bag")
    index(project)
    index_history(project)

    assert "Charge for the bag" in run(project, "history.md")


def test_teams(deployment):
    project = team_project(deployment)

    shown = run(project, "teams.md")

    assert "rev → dev (response to 1)" in shown and "How is a discount rounded?" in shown
    assert len(project.owner.task_list()["tasks"]) == 2
    assert "Percentage discounts" in project.agent("neo").message_wait()["messages"][0]["text"]


def test_shipping(deployment):
    page = ROOT / "docs/shipping.md"
    files = {"src/limits.py": "LIMIT = 10\n", "test_limits.py": LIMITS_TEST, ".gitignore": "__pycache__\n"}
    project = team_project(deployment, '[commands]\ntest = "python3 -m unittest"\n' + WORKFLOW_TABLE, files)
    worktrees = f"{project.root.name}.worktrees"
    false_claim, mended = (block.replace("shop.worktrees", worktrees) for block in examples("docs/shipping.md"))

    shown = re.sub(r"\d+\.\d s", "0.1 s", shell(false_claim, project.root, environment_of(project), status=1))
    assert all(part in shown for part in blocks(page, "text")[0].split("...\n")), shown

    assert "Run 1 landed on main" in shell(mended, project.root, environment_of(project))
    assert (project.root / "src/limits.py").read_text() == "LIMIT = 20\n"
    assert project.git("log", "-1", "--format=%B").startswith("Raise the limit\n\nA cart now takes 20 items.")


@pytest.mark.usefixtures("no_knowledge_left")
def test_knowledge(deployment):
    printed = blocks(ROOT / "docs/knowledge.md", "text")[0]

    shown = run(deployment.project(files={"src/cart.py": CART}), "knowledge.md", status=1)

    assert re.sub(r"\b[0-9a-f]{10}\b", "ID", shown).endswith(re.sub(r"\b[0-9a-f]{10}\b", "ID", printed))


@pytest.mark.usefixtures("no_knowledge_left")
def test_checks(deployment):
    printed = blocks(ROOT / "docs/checks.md", "text")[0]

    shown = run(deployment.project(files={"app/models.py": CART}), "checks.md", status=1)

    assert re.sub(r"\b[0-9a-f]{10}\b", "ID", shown).endswith(re.sub(r"\b[0-9a-f]{10}\b", "ID", printed)), shown


def test_experts(deployment):
    project = indexed(deployment, {"docs/auth.md": "# Guests\n\nA guest must sign in before the checkout.\n"})
    with (project.root / "teamgraph.toml").open("a") as policy:
        policy.writelines(blocks(ROOT / "docs/experts.md", "toml"))

    assert "A guest must sign in" in run(project, "experts.md")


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
        assert dev.note_count(lane="shared") == {"notes": 1}
