"""What a git command does to the history and to the files."""

import os

from teamgraph_hook.guard.shell import git_files
from teamgraph_hook.guard.shell.file_programs import apply_diff, transfer
from teamgraph_hook.guard.shell.invocation import Invocation, Options

_CHANGE_HISTORY = {
    *("add", "am", "checkout", "cherry-pick", "commit", "filter-branch", "merge", "pull", "push", "rebase"),
    *("reset", "revert", "switch", "update-index", "update-ref"),
}
_LIST_UNLESS_TOLD = ("branch", "tag", "remote", "worktree", "submodule", "stash", "bisect")
_LOOKING = {"list", "show", "status", "get-url", "log"}
_LISTING_OPTIONS = "-l --list --contains --merged --no-merged --points-at"
_VALUED = {"stash": "-m", "apply": "-p", "clean": "-e --exclude", "restore": "-s --source"}
_USUALLY_VALUED = "-m -F -b -B --message"
_RUN_CODE = ("core.hookspath", "core.fsmonitor", "include", "alias.", "filter.")


def read_git(outer: Invocation) -> None:
    before = Options(outer.arguments, "-C -c --git-dir --work-tree", stop_at_operand=True)
    if not before.operands:
        return
    run = outer.nested(before.operands, os.path.join("", *before.values("-C --work-tree")))
    options = Options(run.arguments, _VALUED.get(run.name, _USUALLY_VALUED))
    skips_hooks = options.has("--no-verify") or (run.name == "commit" and options.has("-n"))
    if skips_hooks or any(setting.lower().startswith("core.hookspath") for setting in before.values("-c")):
        run.administer(f"git {run.name} without its hooks")
    named_repository = [os.path.join(*before.values("-C"), each) for each in before.values("--git-dir")]
    # Git is asked about the repository of the working folder, which need not be the named one.
    if run.name in ("checkout", "restore", "rm", "mv", "clean") or _changes_history(run.name, options):
        outer.touch("git", named_repository)
    source, paths = git_files.checked_out(run, options) if run.name == "checkout" else ([], [])
    if paths:
        git_files.restore(run, paths, source, deletes=options.has("--no-overlay"))
        return
    _change_files(run, options)
    if _changes_history(run.name, options):
        run.touch("git", ["."])


def _changes_history(command: str, options: Options) -> bool:
    if command in _LIST_UNLESS_TOLD:
        told = options.operands[:1] or ["push"] * (command == "stash")
        return bool(set(told) - _LOOKING) and not options.has(_LISTING_OPTIONS)
    if command in ("rm", "restore"):
        # Staging is the orchestrator's work, unless it comes with a change to the file itself.
        return options.has("--cached -S --staged") and not options.has("-W --worktree")
    return command in _CHANGE_HISTORY


def _change_files(run: Invocation, options: Options) -> None:
    """Moving between commits is the work of whoever runs git. Throwing away uncommitted changes is an edit."""
    is_dry_run = options.has("-n --dry-run")
    match run.name:
        case "rm" | "restore" | "checkout" if options.has("--pathspec-from-file"):
            run.touch("delete" if run.name == "rm" else "edit", [git_files.top_of(run.cwd)], "somewhere")
        case "rm" if options.operands and not (is_dry_run or options.has("--cached")):
            git_files.remove(run, options.operands)
        case "mv" if not is_dry_run:
            transfer(run)
        case "restore" if options.operands and (options.has("-W --worktree") or not options.has("-S --staged")):
            default = ["HEAD"] if options.has("-S --staged") else []
            git_files.restore(run, options.operands, options.values("-s --source")[-1:] or default)
        case "checkout" | "switch" | "reset" if options.has("-f --force --hard --discard-changes"):
            git_files.restore(run, [":/"], ["HEAD"])
            if run.name == "reset" and options.operands not in ([], ["HEAD"]):
                run.touch("edit", [git_files.top_of(run.cwd)], "somewhere")  # It may throw commits away too.
        case "clean" if not is_dry_run:
            git_files.clean(run, options)
        case "apply" if not options.has("--check --stat --numstat --summary"):
            apply_diff(run, options.operands, "".join(options.values("-p")[-1:]) or "1")
        case "config" if not options.has("--get --get-all -l --list") and options.operands[:1] != ["get"]:
            sets = len(options.operands) > 1 or options.has("--unset")
            if sets and any(word.lower().startswith(_RUN_CODE) for word in options.operands[:2]):
                own = os.path.expanduser("~/.gitconfig")
                run.touch("edit", [own if options.has("--global") else f"{git_files.top_of(run.cwd)}/.git/config"])
        case "diff" | "log" | "show":
            run.touch("write", Options(run.arguments, "--output").values("--output"))
