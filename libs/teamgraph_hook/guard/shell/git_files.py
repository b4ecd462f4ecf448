"""Which files a git command would change in the working tree. Git is asked, and failing that it could be any."""

import os

from teamgraph_hook.guard.queries import ask_git
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation, Options
from teamgraph_hook.guard.touches import Deed

_BRANCHING = "-b -B --orphan -d --detach -t --track"


def restore(run: Invocation, pathspecs: list[str], source: list[str], *, deletes: bool = True) -> None:
    """Note the files that differ from the source, which is one commit or else the index."""
    run.touch("edit", [path for path in pathspecs if os.path.isfile(run.place(path))])
    options = ("-z", "--name-status", "--no-renames", "--no-ext-diff", "--ignore-submodules", "--end-of-options")
    entries = _ask(run, "edit", pathspecs, "diff", *options, *source) or []
    top = top_of(run.cwd)
    for status, path in zip(entries[::2], entries[1::2], strict=True):
        if status != "A" or not source:
            run.touch("edit", [os.path.join(top, path)])
        elif deletes:
            run.touch("delete", [os.path.join(top, path)])


def remove(run: Invocation, pathspecs: list[str]) -> None:
    run.touch("delete", [path for path in pathspecs if os.path.isfile(run.place(path))])
    run.touch("delete", _ask(run, "delete", pathspecs, "ls-files", "-z") or [])


def clean(run: Invocation, options: Options) -> None:
    flags = [flag for flag in ("-d", "-x", "-X") if options.has(flag)] + ["-f" for _ in options.values("-f --force")]
    flags += [f"--exclude={pattern}" for pattern in options.values("-e --exclude")]
    lines = _ask(run, "delete", options.operands, "clean", "--dry-run", *flags, separator="\n") or []
    paths = [line.removeprefix("Would remove ").rstrip("/") for line in lines if line.startswith("Would remove ")]
    # Git quotes a name that has odd characters.
    run.touch("delete", [f"./{UNKNOWN}" if path.startswith('"') else path for path in paths], "tree")


def checked_out(run: Invocation, options: Options) -> tuple[list[str], list[str]]:
    """Split the operands of `git checkout` into the commit, if any, and the paths. Without paths it switches."""
    operands = options.operands
    if "--" in run.arguments:
        count = len(operands) - len(run.arguments[run.arguments.index("--") + 1 :])
    elif not operands or options.has(_BRANCHING):
        count = len(operands)
    else:
        is_tracked = ask_git(run.cwd, "ls-files", "-z", "--", operands[0])
        is_path = is_tracked and not ask_git(run.cwd, "rev-parse", "--verify", "--quiet", f"{operands[0]}^{{commit}}")
        count = 0 if is_path else 1
    return operands[:count], operands[count:]


def top_of(folder: str) -> str:
    """The root of the repository that a folder lies in."""
    while UNKNOWN not in folder and folder != os.path.dirname(folder):
        if os.path.exists(f"{folder}/.git"):
            return folder
        folder = os.path.dirname(os.path.realpath(folder))
    return UNKNOWN


def _ask(run: Invocation, deed: Deed, pathspecs: list[str], *arguments: str, separator: str = "\0") -> list[str] | None:
    """Ask git about the paths. Where its answer is missing or may be outdated, note that any of them may change."""
    entries = ask_git(run.cwd, *arguments, "--", *pathspecs, separator=separator)
    if entries is None or any(touch.deed == "git" for touch in run.notes.touches):
        for pathspec in pathspecs or ["."]:
            # Git matches wildcards itself, at any depth, and `:/` starts from the top.
            path = top_of(run.cwd) if pathspec.startswith(":") else pathspec.replace("*", UNKNOWN)
            run.touch(deed, [path], "somewhere" if os.path.isdir(run.place(path)) else "file")
    return entries
