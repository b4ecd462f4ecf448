"""What `find` does to files. Where it changes some, `find` itself is asked which ones its tests select."""

import os
from collections.abc import Callable
from itertools import pairwise

from teamgraph_core.permissions.paths import is_within
from teamgraph_core.shell.options import Options
from teamgraph_core.shell.wrappers import EXEC_ACTIONS, end_of_exec
from teamgraph_hook.guard.git_queries import QUERY_TIMEOUT_S
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation

RunProgram = Callable[[Invocation, list[str], str], None]
"""Reads a nested command, given its words and its folder."""

_LINK_OPTIONS = ("-H", "-L", "-P")
_WRITE_ACTIONS = ("-fprint", "-fprint0", "-fprintf", "-fls")
_PRINT_ACTIONS = ("-print", "-print0", "-ls")
_BRANCHING = {"-o", "-or", "!", "-not"}
# Only these words are passed on to the real program.
_PLAIN_TESTS = {*_BRANCHING, "(", ")", "-a", "-and", "-prune", "-depth", "-empty", "-xdev", "-mount", "-true", "-false"}
_TESTS_WITH_VALUE = {
    *("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-regextype", "-type"),
    *("-maxdepth", "-mindepth", "-size", "-mtime", "-mmin", "-atime", "-ctime", "-newer", "-user", "-perm"),
}
# More than these could not be checked one by one within the guard's time limit.
_MAX_DELETED = 15_000
_MAX_COMMANDS = 500


def read_find(run: Invocation, run_program: RunProgram) -> None:
    words = [word for word in run.arguments if word not in _LINK_OPTIONS]
    count = _count_start_paths(words)
    expression, requests = words[count:], run.log.requests
    for start in words[:count] or ["."]:
        known, is_folder = len(requests), os.path.isdir(run.absolute(start))
        anything = run.absolute(os.path.join(start, UNKNOWN) if is_folder else start)
        _apply_actions(run, run_program, expression, [anything])
        if is_folder and any(request.changes_files for request in requests[known:]):
            unnamed, requests[known:] = requests[known:], []
            if (found := _selected(run, start, expression)) is None:
                requests += unnamed
            else:
                _apply_actions(run, run_program, expression, found)


def as_one_command(find_words: list[str], xargs_words: list[str]) -> list[str]:
    """Rewrite `find ... | xargs COMMAND` as `find ... -exec COMMAND {} +`. Return nothing if they may differ."""
    words = find_words[1:]
    count, prints = _count_start_paths(words), words[-1:] in (["-print"], ["-print0"])
    tests = words[count:-1] if prints else ["(", *(words[count:] or ["-true"]), ")"]
    command = Options(xargs_words[1:], "-n -P", stop_at_operand=True).operands
    options = xargs_words[1 : len(xargs_words) - len(command)]
    are_plain = all(word.rstrip("0123456789") in ("", "-", "-r", "-n", "-P", "--null") for word in options)
    only_tests = _as_listing(tests) == tests and not {*_PRINT_ACTIONS, *EXEC_ACTIONS}.intersection(tests)
    if command and are_plain and only_tests and not {";", "+", "{}"}.intersection(command):
        return ["find", *words[:count], *tests, "-exec", *command, "{}", "+"]
    return []


def _count_start_paths(words: list[str]) -> int:
    return next((index for index, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))


def _apply_actions(run: Invocation, run_program: RunProgram, expression: list[str], found: list[str]) -> None:
    if "-delete" in expression:
        run.record("delete", found)
    for index, word in enumerate(expression):
        if word in EXEC_ACTIONS:
            template = expression[index + 1 : end_of_exec(expression, index)]
            for path in found:
                command = [each.replace("{}", path) for each in template]
                folder = path if UNKNOWN in path else os.path.dirname(path)
                run_program(run, command, folder if word.endswith("dir") else "")
        elif word in _WRITE_ACTIONS:
            run.record("write", expression[index + 1 : index + 2])


def _selected(run: Invocation, start: str, expression: list[str]) -> list[str] | None:
    """List the paths that the actions would be given, or return None if that cannot be told."""
    folder = os.path.realpath(run.absolute(start))
    unnamed = [os.path.realpath(each.path) for each in run.log.requests if each.scope == "somewhere"]
    listing = _as_listing(expression)
    if listing is None or any(is_within(each, folder) or is_within(folder, each) for each in unnamed):
        return None
    links = [word for word in run.arguments if word in _LINK_OPTIONS]
    if (printed := _run_find([*links, start, *listing], run.cwd)) is None:
        return None
    # What the command line has written by then is not on the disk yet, and any of it may be selected.
    pending = [path for path in run.log.written() if is_within(path, folder)]
    found = list(dict.fromkeys([*(run.absolute(path) for path in printed.split("\0") if path), *pending]))
    only_removes = all(following == "rm" for word, following in pairwise([*expression, ""]) if word in EXEC_ACTIONS)
    return found if len(found) <= (_MAX_DELETED if only_removes else _MAX_COMMANDS) else None


def _run_find(arguments: list[str], folder: str) -> str | None:
    import subprocess  # Late, because ordinary calls start no process.

    try:
        done = subprocess.run(["find", *arguments], cwd=folder, input=b"", capture_output=True, timeout=QUERY_TIMEOUT_S)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout) if done.returncode == 0 else None


def _as_listing(expression: list[str]) -> list[str] | None:
    """Rewrite an expression to print what it would act on. Return None if a word of it is not known to be safe."""
    listing, index = ["-depth"] if "-delete" in expression else [], 0
    while index < len(expression):
        word, end = expression[index], index
        if word in EXEC_ACTIONS:
            end = end_of_exec(expression, index)
            # Whether the command succeeds would decide what the rest is given.
            if _BRANCHING.intersection(expression) and {"-delete", *EXEC_ACTIONS}.intersection(expression[end:]):
                return None
        if word == "-delete" or word in EXEC_ACTIONS:
            listing.append("-print0")
        elif word in _PRINT_ACTIONS:
            listing.append("-true")
        elif word in _PLAIN_TESTS or word in _TESTS_WITH_VALUE:
            end = index + 1 if word in _TESTS_WITH_VALUE else index
            listing += expression[index : end + 1]
        else:
            return None
        index = end + 1
    return listing
