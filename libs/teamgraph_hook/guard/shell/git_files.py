"""Which files a git command would change in the working tree. Git is asked, and failing that it could be any."""

import os

from teamgraph_core.shell.options import Options
from teamgraph_hook.guard.access import Action
from teamgraph_hook.guard.git_queries import query_git
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation

_BRANCH_OPTIONS = "-b -B --orphan -d --detach -t --track"


def restore(run: Invocation, pathspecs: list[str], source: list[str], *, deletes: bool = True) -> None:
    """Record the files that differ from the source, which is one commit or else the index."""
    run.record("edit", [path for path in pathspecs if os.path.isfile(run.absolute(path))])
    options = ("-z", "--name-status", "--no-renames", "--no-ext-diff", "--ignore-submodules", "--end-of-options")
    entries = _query(run, "edit", pathspecs, "diff", *options, *source) or []
    top = repository_root(run.cwd)
    for status, path in zip(entries[::2], entries[1::2], strict=True):
        if status != "A" or not source:
            run.record("edit", [os.path.join(top, path)])
        elif deletes:
            run.record("delete", [os.path.join(top, path)])


def remove(run: Invocation, pathspecs: list[str]) -> None:
    run.record("delete", [path for path in pathspecs if os.path.isfile(run.absolute(path))])
    run.record("delete", _query(run, "delete", pathspecs, "ls-files", "-z") or [])


def clean(run: Invocation, options: Options) -> None:
    flags = [flag for flag in ("-d", "-x", "-X") if options.has(flag)] + ["-f" for _ in options.values("-f --force")]
    flags += [f"--exclude={pattern}" for pattern in options.values("-e --exclude")]
    lines = _query(run, "delete", options.operands, "clean", "--dry-run", *flags, separator="\n") or []
    paths = [line.removeprefix("Would remove ").rstrip("/") for line in lines if line.startswith("Would remove ")]
    # Git quotes a name that has odd characters.
    run.record("delete", [f"./{UNKNOWN}" if path.startswith('"') else path for path in paths], "tree")


def split_checkout(run: Invocation, options: Options) -> tuple[list[str], list[str]]:
    """Split the operands of `git checkout` into the commit, if any, and the paths. Without paths it switches."""
    operands = options.operands
    if "--" in run.arguments:
        count = len(operands) - len(run.arguments[run.arguments.index("--") + 1 :])
    elif not operands or options.has(_BRANCH_OPTIONS):
        count = len(operands)
    else:
        is_tracked = query_git(run.cwd, "ls-files", "-z", "--", operands[0])
        is_path = is_tracked and not query_git(run.cwd, "rev-parse", "--verify", "--quiet", f"{operands[0]}^{{commit}}")
        count = 0 if is_path else 1
    return operands[:count], operands[count:]


def repository_root(folder: str) -> str:
    """Return the root of the repository that a folder lies in."""
    while UNKNOWN not in folder and folder != os.path.dirname(folder):
        if os.path.exists(f"{folder}/.git"):
            return folder
        folder = os.path.dirname(os.path.realpath(folder))
    return UNKNOWN


def _query(
    run: Invocation, action: Action, pathspecs: list[str], *arguments: str, separator: str = "\0"
) -> list[str] | None:
    """Ask git about the paths. Where its answer is missing or may be outdated, record that any of them may change."""
    entries = query_git(run.cwd, *arguments, "--", *pathspecs, separator=separator)
    if entries is None or any(request.action == "git" for request in run.log.requests):
        for pathspec in pathspecs or ["."]:
            # Git matches wildcards itself, at any depth, and `:/` starts from the top.
            path = repository_root(run.cwd) if pathspec.startswith(":") else pathspec.replace("*", UNKNOWN)
            run.record(action, [path], "somewhere" if os.path.isdir(run.absolute(path)) else "file")
    return entries
