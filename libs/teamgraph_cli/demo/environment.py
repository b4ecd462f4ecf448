"""Where the demo runs: a stack, a scratch repository, and the terminal."""

import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tomlkit
import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.demo import shop
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.output import printable
from teamgraph_cli.stack.ports import free_port
from teamgraph_cli.team.starter import WORKFLOW_TABLE, team_policy
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.status import WHOAMI
from teamgraph_core.errors import Conflict
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import run_git, without_repository_variables

_COLOURS = {"neo": "magenta", "dev": "green", "doc": "blue", "rev": "yellow", "val": "cyan", "admin": "bright_blue"}
_GIT_SETTINGS = {
    "user.name": "neo (scripted)",
    "user.email": "demo@example.com",
    "commit.gpgsign": "false",
}
_NOT_INHERITED = ("TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN", "GITHUB_", "GITLAB_", "CI_")
_SHARED_WITH_TEMPORARY_STACK = ("TEAMGRAPH_CACHE", "TEAMGRAPH_NATS_SERVER")
_NAME_COLUMN = 9


@dataclass(frozen=True)
class Demo:
    root: Path
    environment: dict[str, str]
    sandbox: bool = False
    pause_s: float = 0

    def run(self, command: Sequence[str], *, stdin: str = "", succeeds: bool = True, folder: Path | None = None) -> str:
        """Run a command and return what it prints. Raises Conflict if it does not end as the script says."""
        done = subprocess.run(
            command, cwd=folder or self.root, env=self.environment, input=stdin, capture_output=True, text=True
        )
        output = f"{done.stdout}{done.stderr}".strip()
        if (done.returncode == 0) != succeeds:
            raise Conflict(f"The demo did not expect status {done.returncode} from `{' '.join(command)}`:\n{output}")
        return output.removeprefix("teamgraph: ")

    def heading(self, text: str) -> None:
        time.sleep(self.pause_s)
        typer.secho(f"\n{text}", bold=True)

    def say(self, name: str, text: str) -> None:
        typer.echo(typer.style(f"  {name}".ljust(_NAME_COLUMN), fg=_COLOURS.get(name)) + _wrap(text).lstrip())
        time.sleep(self.pause_s)

    def quote(self, text: str, *, is_refusal: bool = False) -> None:
        """Print real output of Teamgraph or a command, as opposed to narration."""
        typer.secho(_wrap(text, "│ "), fg="red" if is_refusal else None, dim=not is_refusal)
        time.sleep(2 * self.pause_s)


@contextmanager
def temporary_stack() -> Iterator[Demo]:
    """Run a stack and a repository that leave nothing behind, and use none of the user's stores or keys."""
    with tempfile.TemporaryDirectory(prefix="teamgraph-demo-") as folder:
        url = f"http://127.0.0.1:{free_port()}"
        theirs = [name for name in os.environ if name.startswith(("TEAMGRAPH_", "NEO4J_", "VOYAGE_"))]
        environment = _environment(without=[name for name in theirs if name not in _SHARED_WITH_TEMPORARY_STACK])
        environment |= {"TEAMGRAPH_URL": url, "TEAMGRAPH_HOME": f"{folder}/home"}
        demo = Demo(Path(folder).resolve() / "shop", environment)
        demo.root.mkdir()
        try:
            typer.echo(f"Starting a throwaway stack at {url} ...")
            demo.run([*TEAMGRAPH, "up", "--detach"])
            yield demo
        finally:
            demo.run([*TEAMGRAPH, "down"])


def existing_stack(folder: Path) -> Demo:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} is not an empty folder. Name a new one for the demo's repository.")
    Connection(Checkout(str(folder), None), as_person=True).call(WHOAMI, NoArguments())
    folder.mkdir(parents=True, exist_ok=True)
    return Demo(folder.resolve(), _environment(without=[]))


def build_repository(demo: Demo) -> None:
    for path, text in shop.INITIAL_FILES.items():
        (demo.root / path).parent.mkdir(exist_ok=True)
        (demo.root / path).write_text(text)
    run_git(demo.root, "init", "-qb", "main")
    # The path is absolute, so that it holds in the run's worktree too.
    for name, value in (_GIT_SETTINGS | {"core.hooksPath": str(demo.root / ".git" / "hooks")}).items():
        run_git(demo.root, "config", name, value)
    test = tomlkit.string(shlex.join([sys.executable, "-m", "unittest", shop.TESTS])).as_string()
    project = shop.POLICY.format(id=f"demo-{secrets.token_hex(4)}", product=shop.PRODUCT, test=test)
    (demo.root / "teamgraph.toml").write_text(f"{project}{WORKFLOW_TABLE}\n{team_policy(demo.root)}", encoding="utf-8")
    run_git(demo.root, "add", "--all")
    run_git(demo.root, "commit", "-qm", "Add the cart")
    demo.run([*TEAMGRAPH, "apply"])
    demo.run([*TEAMGRAPH, "index"])


def _environment(*, without: list[str]) -> dict[str, str]:
    inherited = without_repository_variables()
    return {name: value for name, value in inherited.items() if not name.startswith((*_NOT_INHERITED, *without))}


def _wrap(text: str, bar: str = "") -> str:
    indent, width = " " * _NAME_COLUMN + bar, min(shutil.get_terminal_size().columns, 110)
    wrapper = textwrap.TextWrapper(width, indent, indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, filter(str.strip, printable(text).splitlines())))
