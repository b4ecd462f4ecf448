"""Runs code that agents wrote, such as set-up, tests and git hooks: in a sandbox wherever one can be made."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from teamgraph_checks.command_runner import CommandResult, command_environment, run_command
from teamgraph_cli.runs.command_sandbox import command_sandbox, without_secrets
from teamgraph_cli.team.assignments import run_variables
from teamgraph_cli.team.folders import remove_store, team_folder
from teamgraph_cli.team.isolation import choose_sandbox, require_bubblewrap
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.errors import NotFound, Unavailable
from teamgraph_core.local.home import private_folder
from teamgraph_core.local.locks import is_held, locked
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.sandbox import is_refused_write

_CHOSEN = "A person chose --no-sandbox. `teamgraph team up --sandbox` takes that back."
_LOCK_WAIT_S = 60
_READ_ONLY_ADVICE = (
    "Teamgraph ran this in a sandbox, where a command can write to its working tree, /tmp and the package caches, but "
    "not to .git, git's hooks or the agent clients' settings. Have it write there, or a person can use --no-sandbox."
)


@dataclasses.dataclass(frozen=True)
class Executor:
    """Runs shell lines at the top of one working tree."""

    root: Path
    variables: Mapping[str, str]
    wrapper: Sequence[str] = ()
    """The command that makes the sandbox."""
    why_plain: str = ""
    """Why there is no sandbox, if there is none."""

    @property
    def sandboxed(self) -> bool:
        return bool(self.wrapper)

    def run(self, line: str, timeout_s: float, variables: Mapping[str, str] | None = None) -> CommandResult:
        """Raises Unavailable if the sandbox cannot start, which says nothing about the files."""
        inherited = without_secrets(command_environment()) if self.sandboxed else command_environment()
        environment = {**inherited, **self.variables, **(variables or {})}
        result = run_command(line, self.root, timeout_s, wrapper=self.wrapper, environment=environment)
        if not self.sandboxed or result.outcome != "failed":
            return result
        # The command may have printed this itself, so the sandbox is tried with one that cannot fail.
        if result.tail.startswith("bwrap: ") and run_command(":", self.root, timeout_s, wrapper=self.wrapper).exit_code:
            raise Unavailable(f"The sandbox could not be started, so nothing was run. {result.tail}")
        if is_refused_write(result.tail):
            return dataclasses.replace(result, tail=f"{result.tail}\n\n{_READ_ONLY_ADVICE}")
        return result


@contextlib.contextmanager
def executor(
    checkout: Checkout,
    run: Run | None = None,
    *,
    worktree: Path | None = None,
    sandbox: bool = True,
    writable: Sequence[Path] = (),
) -> Iterator[Executor]:
    """Yield an executor for `worktree`, else for the run's worktree, else for the checkout. Raises a TeamgraphError.

    In the sandbox, what commands write to a worktree or to `writable` lasts. What they write to the checkout is seen
    only by the later commands of the block.
    """
    worktree = worktree or (Path(run.worktree) if run and run.worktree else None)
    if worktree and not worktree.is_dir():
        raise NotFound(f"The worktree {worktree} is gone, so nothing can be run in it.")
    worktree = worktree.resolve() if worktree else None
    root, variables = worktree or checkout.root, run_variables(run)
    program, why_plain = _find_sandbox(checkout) if sandbox else ("", _CHOSEN)
    if not program:
        yield Executor(root, variables, why_plain=why_plain)
        return
    with _temporary_store(team_folder(checkout) / "layers") as store:
        yield Executor(root, variables, command_sandbox(program, checkout, worktree, store, writable))


def _find_sandbox(checkout: Checkout) -> tuple[str, str]:
    """Return bubblewrap's path, or else why there is to be no sandbox."""
    if not choose_sandbox(checkout):
        return "", _CHOSEN
    try:
        return require_bubblewrap(), ""
    except Unavailable as error:
        return "", error.message


@contextlib.contextmanager
def _temporary_store(parent: Path) -> Iterator[Path]:
    """Yield a folder that goes with the block, and delete those that killed processes left."""
    with contextlib.ExitStack() as stack:
        with locked(parent.with_suffix(".lock"), _LOCK_WAIT_S):
            abandoned = [each for each in private_folder(parent).iterdir() if not is_held(each / "lock")]
            store = Path(tempfile.mkdtemp(dir=parent))
            stack.enter_context(locked(store / "lock", _LOCK_WAIT_S))
        stack.callback(remove_store, store)
        for each in abandoned:
            remove_store(each)
        yield store
