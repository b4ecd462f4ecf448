"""What a git command does to the history and to the files."""

import os

from teamgraph_core.shell.options import Options
from teamgraph_hook.guard.shell import commits, git_files
from teamgraph_hook.guard.shell.file_programs import apply_diff, transfer
from teamgraph_hook.guard.shell.invocation import Invocation

_CHANGE_HISTORY = {
    *("add", "am", "checkout", "cherry-pick", "commit", "filter-branch", "merge", "pull", "push", "rebase"),
    *("reset", "revert", "switch", "update-index", "update-ref"),
}
_LIST_BY_DEFAULT = ("branch", "tag", "remote", "worktree", "submodule", "stash", "bisect")
_READ_ONLY_SUBCOMMANDS = {"list", "show", "status", "get-url", "log"}
_LISTING_OPTIONS = "-l --list --contains --merged --no-merged --points-at"
_OPTIONS_WITH_VALUE = {"stash": "-m", "apply": "-p", "clean": "-e --exclude", "restore": "-s --source"}
_DEFAULT_OPTIONS_WITH_VALUE = "-m -F -b -B --message"
_SETTINGS_THAT_RUN_CODE = ("core.hookspath", "core.fsmonitor", "include", "alias.", "filter.")


def read_git(outer: Invocation) -> None:
    global_options = Options(outer.arguments, "-C -c --git-dir --work-tree", stop_at_operand=True)
    if not global_options.operands:
        return
    run = outer.nested(global_options.operands, os.path.join("", *global_options.values("-C --work-tree")))
    options = Options(run.arguments, _OPTIONS_WITH_VALUE.get(run.name, _DEFAULT_OPTIONS_WITH_VALUE))
    skips_hooks = options.has("--no-verify") or (run.name == "commit" and options.has("-n"))
    if skips_hooks or any(setting.lower().startswith("core.hookspath") for setting in global_options.values("-c")):
        run.log.add_command("administer", f"git {run.name} without its hooks")
    named_repository = [os.path.join(*global_options.values("-C"), each) for each in global_options.values("--git-dir")]
    # Git is asked about the repository of the working folder, which need not be the named one.
    if run.name in ("checkout", "restore", "rm", "mv", "clean") or _changes_history(run.name, options):
        outer.record("git", named_repository)
    source, paths = git_files.split_checkout(run, options) if run.name == "checkout" else ([], [])
    if paths:
        git_files.restore(run, paths, source, deletes=options.has("--no-overlay"))
        return
    _change_files(run, options)
    if run.name == "commit" and not named_repository:
        commits.read_git_commit(run)
    if _changes_history(run.name, options):
        run.record("git", ["."])


def _changes_history(command: str, options: Options) -> bool:
    if command in _LIST_BY_DEFAULT:
        subcommand = options.operands[:1] or (["push"] if command == "stash" else [])
        return bool(set(subcommand) - _READ_ONLY_SUBCOMMANDS) and not options.has(_LISTING_OPTIONS)
    if command in ("rm", "restore"):
        # Staging is the orchestrator's work, unless it comes with a change to the file itself.
        return options.has("--cached -S --staged") and not options.has("-W --worktree")
    return command in _CHANGE_HISTORY


def _change_files(run: Invocation, options: Options) -> None:
    """Record changes to files. Discarding uncommitted work counts as an edit, but moving between commits does not."""
    is_dry_run = options.has("-n --dry-run")
    match run.name:
        case "rm" | "restore" | "checkout" if options.has("--pathspec-from-file"):
            run.record("delete" if run.name == "rm" else "edit", [git_files.repository_root(run.cwd)], "somewhere")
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
                run.record("edit", [git_files.repository_root(run.cwd)], "somewhere")  # It may throw commits away too.
        case "clean" if not is_dry_run:
            git_files.clean(run, options)
        case "apply" if not options.has("--check --stat --numstat --summary"):
            apply_diff(run, options.operands, options.last("-p") or "1")
        case "config" if not options.has("--get --get-all -l --list") and options.operands[:1] != ["get"]:
            sets = len(options.operands) > 1 or options.has("--unset")
            if sets and any(word.lower().startswith(_SETTINGS_THAT_RUN_CODE) for word in options.operands[:2]):
                local = f"{git_files.repository_root(run.cwd)}/.git/config"
                run.record("edit", [os.path.expanduser("~/.gitconfig") if options.has("--global") else local])
        case "diff" | "log" | "show":
            run.record("write", Options(run.arguments, "--output").values("--output"))
