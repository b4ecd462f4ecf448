"""What a git command does to the history and to the files."""

import os

from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.file_programs import apply_diff, transfer
from teamgraph_hook.guard.shell.invocation import Invocation, Options

_CHANGE_HISTORY = {
    *("add", "am", "checkout", "cherry-pick", "commit", "filter-branch", "merge", "mv", "pull", "push", "rebase"),
    *("reset", "revert", "rm", "switch", "update-index", "update-ref"),
}
_LIST_UNLESS_TOLD = ("branch", "tag", "remote", "worktree", "submodule", "stash", "bisect")
_LOOKING = {"list", "show", "status", "get-url", "log"}
_LISTING_OPTIONS = "-l --list --contains --merged --no-merged --points-at"
_RUN_CODE = ("core.hookspath", "core.fsmonitor", "include", "alias.", "filter.")


def read_git(outer: Invocation) -> None:
    before = Options(outer.arguments, "-C -c --git-dir --work-tree", stop_at_operand=True)
    if not before.operands:
        return
    run = outer.nested(before.operands, os.path.join("", *before.values("-C --work-tree")))
    options = Options(run.arguments, "-m -F -b -B -s -p -e --source --message" if run.name != "stash" else "-m")
    skips_hooks = options.has("--no-verify") or (run.name == "commit" and options.has("-n"))
    if skips_hooks or any(setting.lower().startswith("core.hookspath") for setting in before.values("-c")):
        run.administer(f"git {run.name} without its hooks")
    if _changes_history(run.name, options):
        run.touch("git", ["."])
    _change_files(run, options)


def _changes_history(command: str, options: Options) -> bool:
    if command in _LIST_UNLESS_TOLD:
        told = options.operands[:1] or ["push"] * (command == "stash")
        return bool(set(told) - _LOOKING) and not options.has(_LISTING_OPTIONS)
    return command in _CHANGE_HISTORY or (command == "restore" and options.has("-S --staged"))


def _change_files(run: Invocation, options: Options) -> None:
    """Moving between commits is the work of whoever runs git. Throwing away uncommitted changes is an edit."""
    paths = list(map(_as_path, options.operands))
    match run.name:
        case "rm" if not options.has("--cached"):
            run.touch("delete", paths, "tree")
        case "mv":
            transfer(run)
        case "restore" if options.has("-W --worktree") or not options.has("-S --staged"):
            run.touch("edit", paths, "tree")
        case "checkout" if "--" in run.arguments:
            run.touch("edit", paths[len(paths) - len(run.arguments[run.arguments.index("--") + 1 :]) :], "tree")
        case "checkout" | "switch" | "reset" if options.has("-f --force --hard --discard-changes"):
            run.touch("edit", [top_of(run.cwd)], "somewhere")
        case "checkout":
            run.touch("edit", [path for path in paths if UNKNOWN in path or os.path.lexists(run.place(path))], "tree")
        case "clean" if not options.has("-n --dry-run"):
            run.touch("delete", paths or ["."], "somewhere")
        case "apply" if not options.has("--check --stat --numstat --summary"):
            apply_diff(run, options.operands, "".join(options.values("-p")[-1:]) or "1")
        case "config" if not options.has("--get --get-all -l --list") and options.operands[:1] != ["get"]:
            sets = len(options.operands) > 1 or options.has("--unset")
            if sets and any(word.lower().startswith(_RUN_CODE) for word in options.operands[:2]):
                own = os.path.expanduser("~/.gitconfig")
                run.touch("edit", [own if options.has("--global") else f"{top_of(run.cwd)}/.git/config"])
        case "diff" | "log" | "show":
            run.touch("write", Options(run.arguments, "--output").values("--output"))


def _as_path(pathspec: str) -> str:
    """Git matches wildcards itself, at any depth, and `:/` starts from the top."""
    return UNKNOWN if pathspec.startswith(":") else pathspec.replace("*", UNKNOWN)


def top_of(folder: str) -> str:
    """The root of the repository that a folder lies in."""
    while UNKNOWN not in folder and folder != os.path.dirname(folder):
        if os.path.exists(f"{folder}/.git"):
            return folder
        folder = os.path.dirname(os.path.realpath(folder))
    return UNKNOWN
