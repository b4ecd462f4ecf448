"""What `find` does to files. Where it changes some, `find` itself is asked which ones its tests select."""

import os
from collections.abc import Callable

from teamgraph_hook.guard.matrix import is_within
from teamgraph_hook.guard.queries import output_of
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation, Options

RunProgram = Callable[[Invocation, list[str], str], None]
"""Reads a nested command, given its words and its folder."""

_LINK_OPTIONS = ("-H", "-L", "-P")
_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
_WRITING = ("-fprint", "-fprint0", "-fprintf", "-fls")
_PRINTING = ("-print", "-print0", "-ls")
_BRANCHING = {"-o", "-or", "!", "-not"}
# Only these words are passed on to the real program.
_PLAIN_TESTS = {*_BRANCHING, "(", ")", "-a", "-and", "-prune", "-depth", "-empty", "-xdev", "-mount", "-true", "-false"}
_VALUED_TESTS = {
    *("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-regextype", "-type"),
    *("-maxdepth", "-mindepth", "-size", "-mtime", "-mmin", "-atime", "-ctime", "-newer", "-user", "-perm"),
}
# More than these could not be judged one by one within the guard's time limit.
_MOST_DELETED = 15_000
_MOST_COMMANDS = 500


def read_find(run: Invocation, run_program: RunProgram) -> None:
    words = [word for word in run.arguments if word not in _LINK_OPTIONS]
    count = _count_starts(words)
    expression, touches = words[count:], run.notes.touches
    for start in words[:count] or ["."]:
        known, is_folder = len(touches), os.path.isdir(run.place(start))
        _act(run, run_program, expression, [run.place(os.path.join(start, UNKNOWN) if is_folder else start)])
        if is_folder and any(touch.changes_files for touch in touches[known:]):
            vague, touches[known:] = touches[known:], []
            if (found := _selected(run, start, expression)) is None:
                touches += vague
            else:
                _act(run, run_program, expression, found)


def as_one_command(finder: list[str], runner: list[str]) -> list[str]:
    """Rewrite `find ... | xargs COMMAND` as `find ... -exec COMMAND {} +`. Return nothing if they may differ."""
    words = finder[1:]
    count, prints = _count_starts(words), words[-1:] in (["-print"], ["-print0"])
    tests = words[count:-1] if prints else ["(", *(words[count:] or ["-true"]), ")"]
    command = Options(runner[1:], "-n -P", stop_at_operand=True).operands
    options = runner[1 : len(runner) - len(command)]
    are_plain = all(word.rstrip("0123456789") in ("", "-", "-r", "-n", "-P", "--null") for word in options)
    only_tests = _as_listing(tests) == tests and not {*_PRINTING, *_RUNNING}.intersection(tests)
    if command and are_plain and only_tests and not {";", "+", "{}"}.intersection(command):
        return ["find", *words[:count], *tests, "-exec", *command, "{}", "+"]
    return []


def _count_starts(words: list[str]) -> int:
    return next((at for at, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))


def _act(run: Invocation, run_program: RunProgram, expression: list[str], found: list[str]) -> None:
    if "-delete" in expression:
        run.touch("delete", found)
    for at, word in enumerate(expression):
        if word in _RUNNING:
            for path in found:
                command = [each.replace("{}", path) for each in expression[at + 1 : _end_of_command(expression, at)]]
                folder = path if UNKNOWN in path else os.path.dirname(path)
                run_program(run, command, folder if word.endswith("dir") else "")
        elif word in _WRITING:
            run.touch("write", expression[at + 1 : at + 2])


def _end_of_command(expression: list[str], start: int) -> int:
    return next((at for at in range(start, len(expression)) if expression[at] in (";", "+")), len(expression))


def _selected(run: Invocation, start: str, expression: list[str]) -> list[str] | None:
    """List the paths that the actions would be given, or return None if that cannot be told."""
    folder = os.path.realpath(run.place(start))
    vague = [os.path.realpath(each.path) for each in run.notes.touches if each.reach == "somewhere"]
    listing = _as_listing(expression)
    if listing is None or any(is_within(each, folder) or is_within(folder, each) for each in vague):
        return None
    links = [word for word in run.arguments if word in _LINK_OPTIONS]
    if (printed := output_of(["find", *links, start, *listing], run.cwd)) is None:
        return None
    # What the command line has written by then is not on the disk yet, and any of it may be selected.
    coming = [path for path in run.notes.written() if is_within(path, folder)]
    found = list(dict.fromkeys([*(run.place(path) for path in printed.split("\0") if path), *coming]))
    only_removes = all(expression[at + 1 : at + 2] == ["rm"] for at, word in enumerate(expression) if word in _RUNNING)
    return found if len(found) <= (_MOST_DELETED if only_removes else _MOST_COMMANDS) else None


def _as_listing(expression: list[str]) -> list[str] | None:
    """Rewrite an expression to print what it would act on. Return None if a word of it is not known to be safe."""
    listing, at = ["-depth"] if "-delete" in expression else [], 0
    while at < len(expression):
        word, end = expression[at], at
        if word in _RUNNING:
            end = _end_of_command(expression, at)
            # Whether the command succeeds would decide what the rest is given.
            if _BRANCHING.intersection(expression) and {"-delete", *_RUNNING}.intersection(expression[end:]):
                return None
        if word == "-delete" or word in _RUNNING:
            listing.append("-print0")
        elif word in _PRINTING:
            listing.append("-true")
        elif word in _PLAIN_TESTS or word in _VALUED_TESTS:
            end = at + 1 if word in _VALUED_TESTS else at
            listing += expression[at : end + 1]
        else:
            return None
        at = end + 1
    return listing
