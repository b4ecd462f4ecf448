"""Runs git. Every git process of Teamgraph starts here, and works on the repository of the folder that it is given.

`subprocess` is imported late, because it takes 5 ms and most hooks start no process.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from teamgraph_core.errors import Invalid
from teamgraph_core.local.home import AnyPath

if TYPE_CHECKING:
    import subprocess

# Git sets some of these for a hook or an alias, and they outrank the working folder. They are those of
# `git rev-parse --local-env-vars`, less the ones that carry settings, which git too passes on to a submodule.
REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)


class GitFailed(Invalid):
    """Git could not be started, took too long, or exited with an error."""


@contextlib.contextmanager
def git_process(
    folder: AnyPath,
    *arguments: str,
    variables: Mapping[str, str] | None = None,
    stderr: int | None = None,
    terminal: bool = False,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start git with pipes for its input and output. If it still runs when the block ends, it is killed.

    Without `terminal`, git runs in a session of its own, so ssh fails where it would ask a question.
    """
    import signal
    import subprocess

    try:
        process = subprocess.Popen(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            env=without_repository_variables() | {"GIT_TERMINAL_PROMPT": "0", **(variables or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if stderr is None else stderr,
            start_new_session=not terminal,
        )
    except (OSError, ValueError) as error:
        raise GitFailed(f"git could not be run in {folder}: {error}. Check that it is installed.") from error
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill = os.kill if terminal else os.killpg
                with contextlib.suppress(ProcessLookupError):
                    kill(process.pid, signal.SIGKILL)


def run_git(
    folder: AnyPath,
    *arguments: str,
    stdin: bytes = b"",
    variables: Mapping[str, str] | None = None,
    timeout_s: float | None = None,
    terminal: bool = False,
) -> bytes:
    """Run git and return its output. Raises GitFailed, whose message holds git's own."""
    import subprocess

    with git_process(folder, *arguments, variables=variables, terminal=terminal) as process:
        try:
            output, errors = process.communicate(stdin, timeout_s)
        except subprocess.TimeoutExpired:
            raise GitFailed(f"git took more than {timeout_s:g} s in {folder}.") from None
    if process.returncode != 0:
        raise GitFailed(f"git failed in {folder}: {errors.decode(errors='replace').strip()[:500]}")
    return output


def try_git(
    folder: AnyPath, *arguments: str, variables: Mapping[str, str] | None = None, timeout_s: float | None = None
) -> str | None:
    """Run git and return its output, decoded as file names are, or None if it fails."""
    try:
        return os.fsdecode(run_git(folder, *arguments, variables=variables, timeout_s=timeout_s))
    except GitFailed:
        return None


def without_repository_variables() -> dict[str, str]:
    """Return this process's environment without the variables that point git at a particular repository."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


def commit_index(root: os.PathLike[str], git_folder: str | None) -> dict[str, str]:
    """Return the variable that names the index being committed, unless that index is another repository's.

    `git commit -a` and `git commit FILE` stage into a temporary index, and tell their hooks of it in this way.
    """
    named = os.environ.get("GIT_INDEX_FILE")
    if not (named and git_folder and os.path.isfile(index := os.path.join(root, named))):
        return {}
    folder = os.path.dirname(index)
    is_foreign = os.path.exists(os.path.join(folder, "HEAD")) and not os.path.samefile(folder, git_folder)
    return {} if is_foreign else {"GIT_INDEX_FILE": index}
