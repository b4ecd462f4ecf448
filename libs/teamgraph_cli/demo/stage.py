"""Where the demo runs: a stack, a scratch repository, and the terminal."""

import os
import secrets
import shutil
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.demo import shop
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.output import printable
from teamgraph_cli.stack.ports import free_port
from teamgraph_cli.team.starter import team_policy
from teamgraph_core.errors import Conflict
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import without_repository_variables

_COLOURS = {"neo": "magenta", "dev": "green", "doc": "blue", "rev": "yellow", "val": "cyan", "admin": "bright_blue"}
_GIT_SETTINGS = {
    "user.name": "neo (scripted)",
    "user.email": "demo@example.com",
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/hooks",
}
_NOT_INHERITED = ("TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN", "GITHUB_", "GITLAB_", "CI_")
_SHARED_WITH_OWN_STACK = ("TEAMGRAPH_CACHE", "TEAMGRAPH_NATS_SERVER")
_NAME_COLUMN = 9


@dataclass(frozen=True)
class Stage:
    root: Path
    environment: dict[str, str]
    sandbox: bool = False
    pause_s: float = 0

    def run(self, command: Sequence[str], *, given: str = "", succeeds: bool = True, folder: Path | None = None) -> str:
        """What the command prints. Raises Conflict if it does not end as the script says."""
        done = subprocess.run(
            command, cwd=folder or self.root, env=self.environment, input=given, capture_output=True, text=True
        )
        output = f"{done.stdout}{done.stderr}".strip()
        if (done.returncode == 0) != succeeds:
            raise Conflict(f"The demo did not expect status {done.returncode} from `{' '.join(command)}`:\n{output}")
        return output.removeprefix("teamgraph: ")

    def gate(self, *, passes: bool) -> str:
        """What CI would say of the working tree, were it a pull request."""
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(self.root, Path(folder) / "pull-request")
            self.run(["git", "checkout", "-qb", "discounts"], folder=copy)
            self.run(["git", "commit", "-qam", "Add discounts", "--no-verify"], folder=copy)
            return self.run([*TEAMGRAPH, "gate", "--base", "main"], succeeds=passes, folder=copy)

    def heading(self, text: str) -> None:
        time.sleep(self.pause_s)
        typer.secho(f"\n{text}", bold=True)

    def say(self, name: str, text: str) -> None:
        typer.echo(typer.style(f"  {name}".ljust(_NAME_COLUMN), fg=_COLOURS.get(name)) + _wrapped(text).lstrip())
        time.sleep(self.pause_s)

    def quote(self, text: str, *, is_refusal: bool = False) -> None:
        """Real output of Teamgraph or a command, as opposed to narration."""
        typer.secho(_wrapped(text, "│ "), fg="red" if is_refusal else None, dim=not is_refusal)
        time.sleep(2 * self.pause_s)


@contextmanager
def own_stack() -> Iterator[Stage]:
    """A stack and a repository that leave nothing behind, and use none of the user's stores or keys."""
    with tempfile.TemporaryDirectory(prefix="teamgraph-demo-") as folder:
        url = f"http://127.0.0.1:{free_port()}"
        theirs = [name for name in os.environ if name.startswith(("TEAMGRAPH_", "NEO4J_", "VOYAGE_"))]
        environment = _environment(without=[name for name in theirs if name not in _SHARED_WITH_OWN_STACK])
        environment |= {"TEAMGRAPH_URL": url, "TEAMGRAPH_HOME": f"{folder}/home"}
        stage = Stage(Path(folder).resolve() / "shop", environment)
        stage.root.mkdir()
        try:
            typer.echo(f"Starting a throwaway stack at {url} ...")
            stage.run([*TEAMGRAPH, "up", "--detach"])
            yield stage
        finally:
            stage.run([*TEAMGRAPH, "down"])


def existing_stack(folder: Path) -> Stage:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} is not an empty folder. Name a new one for the demo's repository.")
    Connection(Checkout(str(folder), None), as_person=True).call("whoami")
    folder.mkdir(parents=True, exist_ok=True)
    return Stage(folder.resolve(), _environment(without=[]))


def build_repository(stage: Stage) -> None:
    for path, text in shop.AT_FIRST.items():
        (stage.root / path).parent.mkdir(exist_ok=True)
        (stage.root / path).write_text(text)
    stage.run(["git", "init", "-qb", "main"])
    for name, value in _GIT_SETTINGS.items():
        stage.run(["git", "config", name, value])
    project = shop.POLICY.format(id=f"demo-{secrets.token_hex(4)}", product=shop.PRODUCT)
    (stage.root / "teamgraph.toml").write_text(project + team_policy(stage.root))
    stage.run(["git", "add", "--all"])
    stage.run(["git", "commit", "-qm", "Add the cart"])
    stage.run([*TEAMGRAPH, "apply"])
    stage.run([*TEAMGRAPH, "index"])


def _environment(*, without: list[str]) -> dict[str, str]:
    inherited = without_repository_variables()
    return {name: value for name, value in inherited.items() if not name.startswith((*_NOT_INHERITED, *without))}


def _wrapped(text: str, bar: str = "") -> str:
    indent, width = " " * _NAME_COLUMN + bar, min(shutil.get_terminal_size().columns, 110)
    wrapper = textwrap.TextWrapper(width, indent, indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, filter(str.strip, printable(text).splitlines())))
