"""Tries commands as a run meets them: in a fresh worktree, after their set-up, and in the sandbox if there is one.

A check that passes is then tried as the validator, whose sandbox lets it write less.
"""

import contextlib
import os
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from teamgraph_checks.command_runner import CommandResult
from teamgraph_cli.discovery.diagnosis import Surroundings, failure_advice, leftover_advice, validator_advice
from teamgraph_cli.discovery.search import SETUP, Command
from teamgraph_cli.discovery.validator import run_as, validator_role
from teamgraph_cli.runs import trees
from teamgraph_cli.runs.execution import Executor, executor
from teamgraph_cli.runs.repository import git, git_paths, resolve
from teamgraph_cli.runs.worktrees.includes import copy_included
from teamgraph_cli.runs.worktrees.naming import parent_folder
from teamgraph_cli.runs.worktrees.records import registry_lock
from teamgraph_cli.runs.worktrees.settings import bring_settings
from teamgraph_cli.runs.worktrees.submodules import check_out_submodules
from teamgraph_cli.stack.ports import free_port
from teamgraph_cli.team.folders import remove_store
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import Checkout, find_checkout

_TAIL_LINES = 12
_PORT_VARIABLES = ("PORT", "TEAMGRAPH_PORT", "TEAMGRAPH_PORT_LAST")


@dataclass(frozen=True)
class Attempt:
    command: Command
    passed: bool
    summary: str
    """How it ended, such as "passed in 2.0 s"."""
    tail: str = ""
    advice: Sequence[str] = ()
    """One that passed has some only if it failed for the validator."""


def try_commands(
    checkout: Checkout, policy: Policy, commands: Sequence[Command], announce: Callable[[str], None]
) -> Generator[Attempt, None, None]:
    """Run the commands in order, and yield how each ended. Raises a TeamgraphError if no worktree can be made.

    The worktree is removed when the iterator ends or is closed.
    """
    if not (base := resolve(checkout.root, "HEAD^{commit}")):
        raise Invalid("There is no commit yet to make a worktree from.")
    with _fresh_worktree(checkout, policy, base) as folder, executor(checkout, worktree=folder) as shell:
        if not shell.sandboxed:
            announce(f"They run without a sandbox. {shell.why_plain}")
        trial = _Trial(checkout, policy, shell, base, _surroundings(checkout.root, folder))
        failed = set()
        for command in commands:
            if any(setup.line in failed for setup in command.needs):
                yield Attempt(command, passed=False, summary="was not run, because its set-up failed")
                continue
            announce(f"{command.name}: {command.line}")
            attempt = trial.attempt(command)
            if not attempt.passed:
                failed.add(command.line)
            yield attempt


@dataclass(frozen=True)
class _Trial:
    checkout: Checkout
    policy: Policy
    shell: Executor
    base: str
    surroundings: Surroundings

    def attempt(self, command: Command) -> Attempt:
        folder, ports = self.shell.root, dict.fromkeys(_PORT_VARIABLES, str(free_port()))
        before, ignored_before = trees.changes(folder, self.base), _ignored(folder)
        with _elapsed_time():
            result = self.shell.run(command.line, self.policy.project.command_timeout_s, ports)
        if result.outcome != "passed":
            return Attempt(command, False, _ending(result), _tail(result), failure_advice(result, self.surroundings))
        # What set-up writes is kept out of a run's change, while a check that changes files has no valid result.
        if command.name != SETUP and (advice := self._leftovers(before)):
            return Attempt(command, False, f"exited 0 in {result.duration_s:.1f} s, but changed files", advice=advice)
        role = validator_role(self.policy)
        if command.name == SETUP or role is None or not self.shell.sandboxed:
            return Attempt(command, True, _ending(result))
        written = [path for path in _ignored(folder) if path not in ignored_before]
        with _elapsed_time():
            again = run_as(role, command.line, self.checkout, folder, self.policy, ports)
        if again.outcome == "passed":
            return Attempt(command, True, f"{_ending(result)}, and as the validator too")
        summary = f"{_ending(result)}, but as the validator it {_ending(again)}"
        return Attempt(command, True, summary, _tail(again), validator_advice(role, again, written))

    def _leftovers(self, before: dict[str, str]) -> list[str]:
        after = trees.changes(self.shell.root, self.base)
        changed = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        known = {*git_paths(self.shell.root, "ls-files", "-z"), *before}
        created = dict.fromkeys(_outermost_new(path, known) for path in changed if path not in known)
        return leftover_advice(list(created), [path for path in changed if path in known])


def _ending(result: CommandResult) -> str:
    took = f"{result.duration_s:.1f} s"
    return {
        "passed": f"passed in {took}",
        "failed": f"failed with exit code {result.exit_code} in {took}",
        "timed_out": f"was stopped after {took}",
        "not_started": "could not be started",
    }[result.outcome]


def _tail(result: CommandResult) -> str:
    return "\n".join([line.rstrip() for line in result.tail.splitlines() if line.strip()][-_TAIL_LINES:])


def _ignored(folder: Path) -> list[str]:
    return git_paths(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def _outermost_new(path: str, known: set[str]) -> str:
    """Return the outermost of a file's folders that holds no known file, or else the file."""
    folders = (f"{parent}/" for parent in reversed(Path(path).parents[:-1]))
    return next((folder for folder in folders if not any(each.startswith(folder) for each in known)), path)


def _surroundings(source: Path, worktree: Path) -> Surroundings:
    edited = git_paths(source, "diff", "-z", "--name-only", "HEAD")
    return Surroundings([path for path in _ignored(source) if not os.path.lexists(worktree / path)], bool(edited))


@contextlib.contextmanager
def _fresh_worktree(checkout: Checkout, policy: Policy, base: str) -> Iterator[Path]:
    with contextlib.ExitStack() as cleanup:
        try:
            parent = parent_folder(checkout, policy.workflow.worktree_folder)
            folder = Path(tempfile.mkdtemp(prefix="trial-", dir=parent))
            cleanup.callback(_remove, checkout, folder)
            with registry_lock(checkout):
                git(checkout.root, "worktree", "add", "--quiet", "--detach", str(folder), base)
            # It is found now, because the commands may overwrite the file that points to it.
            if git_folder := find_checkout(folder).git_folder:
                cleanup.callback(_unregister, checkout, Path(git_folder))
            check_out_submodules(checkout.root, folder)
            copy_included(checkout.root, folder)
            bring_settings(checkout.root, folder)
        except OSError as error:
            raise Invalid(f"No worktree can be made: {error}. workflow.worktree_folder says where they go.") from error
        yield folder


def _unregister(checkout: Checkout, git_folder: Path) -> None:
    with registry_lock(checkout):
        remove_store(git_folder)


def _remove(checkout: Checkout, folder: Path) -> None:
    remove_store(folder)
    with registry_lock(checkout), contextlib.suppress(OSError):
        folder.parent.rmdir()


@contextlib.contextmanager
def _elapsed_time() -> Iterator[None]:
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        progress.add_task("", total=None)
        yield
