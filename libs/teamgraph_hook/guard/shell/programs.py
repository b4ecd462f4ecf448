"""Picks the reader for each program. An unlisted one is assumed to read the files that it names, and change none."""

from collections.abc import Callable

from teamgraph_core.shell import wrappers
from teamgraph_core.shell.options import Options
from teamgraph_hook.guard.shell import file_programs, find, git, teamgraph
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation

_WRAPPERS = {**wrappers.WRAPPERS, "npx": "", "uvx": "--from --with --python -p"}
_READ_NO_FILE = {"echo", "printf", "test", "[", "ls", "stat", "du", "basename", "dirname", "realpath", "which", "true"}


def read_program(run: Invocation) -> None:
    run.log.programs.add(run.name)
    if run.name in _WRAPPERS:
        _run(run, wrappers.wrapped_command(run.name, run.arguments, _WRAPPERS[run.name]))
    elif run.name not in _READ_NO_FILE:
        _PROGRAMS.get("python" if run.name.startswith("python") else run.name, file_programs.read_arguments)(run)


def _run(run: Invocation, words: list[str], folder: str = "") -> None:
    if words:
        read_program(run.nested(words, folder))


def _env(run: Invocation) -> None:
    options = Options(run.arguments, wrappers.ENV_OPTIONS, stop_at_operand=True)
    words, changed = options.operands, dict.fromkeys(options.values("-u --unset"), "")
    if options.has("-i --ignore-environment") and any(word.endswith("teamgraph") for word in words):
        changed |= dict.fromkeys(teamgraph.IDENTITY_VARIABLES, "")
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        changed[name] = value
    for name in changed.keys() & teamgraph.IDENTITY_VARIABLES:
        run.log.add_command("administer", f"{name}=...")
    run.variables |= changed
    _run(run, words, options.last("-C --chdir"))


def _shell(run: Invocation) -> None:
    options = Options(run.arguments, wrappers.SHELL_OPTIONS, stop_at_operand=True)
    if options.operands and not options.has("-c -s"):
        file_programs.read_arguments(run)
    elif not options.has("--version --help -n"):
        script, *positional = (options.operands or [""]) if options.has("-c") else [run.stdin or UNKNOWN]
        if script.startswith(UNKNOWN):
            run.record("write", [UNKNOWN])
        else:
            run.run_script(script, run.cwd, positional)


def _xargs(run: Invocation) -> None:
    options = Options(run.arguments, wrappers.XARGS_OPTIONS, stop_at_operand=True)
    if placeholder := options.last("-I"):
        _run(run, [word.replace(placeholder, UNKNOWN) for word in options.operands])
    elif options.operands:
        _run(run, [*options.operands, UNKNOWN])


def _runner(run: Invocation) -> None:
    """Read `uv run`, `bundle exec` and similar commands."""
    if run.arguments[:1] in (["run"], ["exec"]):
        _run(run, Options(run.arguments[1:], "--with --python -p --group --extra", stop_at_operand=True).operands)


def _python(run: Invocation) -> None:
    if Options(run.arguments, "-m -c -W -X", stop_at_operand=True).values("-m")[:1] == ["teamgraph_cli"]:
        module = next(index for index, word in enumerate(run.arguments) if word.endswith("teamgraph_cli"))
        _run(run, ["teamgraph", *run.arguments[module + 1 :]])
    file_programs.read_arguments(run)


_PROGRAMS: dict[str, Callable[[Invocation], None]] = {
    **file_programs.PROGRAMS,
    **dict.fromkeys(wrappers.SHELLS, _shell),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "bundle", "pnpm"), _runner),
    "env": _env,
    "python": _python,
    "xargs": _xargs,
    "find": lambda run: find.read_find(run, _run),
    "git": git.read_git,
    **dict.fromkeys(("teamgraph", "teamgraph_cli"), teamgraph.read_teamgraph),  # The second, after `uv run -m`.
}
