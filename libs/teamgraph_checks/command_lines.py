"""Decides whether a command starts as a forbidden one does, however it is launched and its options are ordered."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

Words = Sequence[str]

ENVIRONMENT_LAUNCHERS = (
    *(f"{tool} run" for tool in ("uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pixi", "conda")),
    "bundle exec",
)
"""These run a program in the project's environment, which is often just what a rule against the bare one asks for."""
_PYTHONS = ("python", "py")
_LAUNCHERS = (
    *ENVIRONMENT_LAUNCHERS,
    *("npx", "pnpx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "corepack"),
    *("uvx", "uv tool run", "pipx run"),
    *_PYTHONS,
    *("node", "bash", "sh", "zsh"),
)
_PACKAGE_MANAGERS = ("yarn", "pnpm")
"""These launch a package's program when they are given a name that is no subcommand of theirs."""
_PACKAGE_SUBCOMMANDS = re.compile(
    r"add|audit|bin|cache|config|create|env|help|i|import|info|init|install|link|list|ls|outdated|pack|patch|publish"
    r"|remove|rm|run|set|test|uninstall|unlink|up|update|upgrade|version|view|why"
)
_SYNONYMS = {
    ("npm",): {"i": "install", "add": "install"},
    ("pnpm",): {"i": "install"},
    ("cargo",): {"b": "build", "t": "test", "r": "run", "-r": "--release"},
    ("git", "push"): {"-f": "--force"},
    ("git", "commit"): {"-n": "--no-verify", "-a": "--all"},
    ("git", "add"): {"-A": "--all", "-f": "--force"},
    ("rm",): {"-R": "-r", "--recursive": "-r", "--force": "-f"},
}
_WITHOUT_VALUE = re.compile(
    r"--no-.*|-[qvgyPruxB\d]|-vv+|--(quiet|silent|verbose|global|yes|recursive|offline|frozen|locked|isolated|paginate)"
)
_WITH_VALUE = re.compile(r"-[Ccp]|--(filter|package|with|from|directory|project|prefix|cwd|python)")
_MAKE_WITH_VALUE = re.compile(r"-[CfIoW]|--(directory|file|makefile)")
_GIT_SHORT_OPTIONS = re.compile(r"-([A-Za-z]*?)([mF]|u(?=no|all|normal)).*", re.DOTALL)
"""Options of git that run into their value, as in `-amFix` and `-uno`."""
_LONG_OPTIONS_WITH_ONE_DASH = ("find", "go", "java", "terraform", "tofu", "xcodebuild", "gcc", "clang", "ffmpeg")
_MAX_LAUNCHERS = 4


class Launched(NamedTuple):
    launchers: tuple[str, ...]
    words: Words


def launched_commands(words: Words, launchers: tuple[str, ...] = ()) -> Iterator[Launched]:
    """Yield a command, and each that it launches: `pip list` for `uv run python -m pip list`."""
    yield Launched(launchers, words)
    if len(launchers) == _MAX_LAUNCHERS:
        return
    for launcher in (*_LAUNCHERS, *_PACKAGE_MANAGERS):
        program, *subcommands = launcher.split()
        if _is_program(words[0], program):
            arguments = _with_module_as_operand(words[1:]) if program in _PYTHONS else words[1:]
            for start in (each for end in _ends_of(subcommands, arguments) for each in _operands_from(arguments, end)):
                if launcher not in _PACKAGE_MANAGERS or not _PACKAGE_SUBCOMMANDS.fullmatch(arguments[start]):
                    yield from launched_commands(arguments[start:], (*launchers, launcher))


def starts_with(words: Words, start: Words) -> bool:
    """Return whether a command has the program and subcommands of `start`, and its other words anywhere."""
    if not _is_program(words[0], start[0]):
        return False
    program = _program_name(start[0])
    if any(_is_program(program, python) for python in _PYTHONS) and "-m" in start[1:2] and start[2:]:
        words, start = ([program, *_with_module_as_operand(each[1:])] for each in (words, start))
    subcommands = list(takewhile(is_operand, start[1:]))
    synonyms = _SYNONYMS.get((program,)) or _SYNONYMS.get((program, *subcommands[:1]), {})
    subcommands[:1] = [synonyms.get(word, word) for word in subcommands[:1]]
    arguments = [synonyms.get(word, word) if is_operand(word) else word for word in words[1:]]
    has_subcommands = _has_targets if program == "make" else _ends_of
    if not has_subcommands(subcommands, arguments):
        return False
    wanted, given = (_spelt_out(program, each, synonyms) for each in (start[1 + len(subcommands) :], words[1:]))
    return set(wanted) <= set(given)


def _is_program(word: str, program: str) -> bool:
    if "/" in program:
        given, wanted = posixpath.normpath(word), posixpath.normpath(program)
        # The working directory is unknown, so `./deploy.sh` may be `scripts/deploy.sh`.
        is_relative = "/" in word and not wanted.startswith("/")
        return f"/{given}".endswith(f"/{wanted}") or (is_relative and wanted.endswith(f"/{given}"))
    name = _program_name(word)
    return name.startswith(program) and bool(re.fullmatch(r"\d?(\.\d+)*(@.*)?", name.removeprefix(program)))


def _program_name(word: str) -> str:
    name = word if word.startswith("@") else re.split(r"[/\\]", word)[-1]
    return re.sub(r"\.(exe|cmd)$", "", name)


def _with_module_as_operand(arguments: Words) -> Words:
    """Drop the `-m` of `python -m pip` or `python -mpip`, which leaves the module where a script would be."""
    for index, word in enumerate(arguments[: max(_operands_from(arguments, 0), default=len(arguments))]):
        if module := re.fullmatch(r"-[A-Zu]*m([\w.]*)", word):
            return [*filter(None, [module[1]]), *arguments[index + 1 :]]
    return arguments


def _ends_of(subcommands: Words, arguments: Words) -> set[int]:
    """Return each index at which the arguments may go on, if they start with these subcommands."""
    ends = {0}
    for subcommand in subcommands:
        starts = {index for end in ends for index in _operands_from(arguments, end)}
        ends = {index + 1 for index in starts if _plain(arguments[index]) == _plain(subcommand)}
    return ends


def _has_targets(targets: Words, arguments: Words) -> bool:
    """Return whether make is given these targets. It runs each of its operands, in any order."""
    given = {word for before, word in pairwise(["", *arguments]) if not _MAKE_WITH_VALUE.fullmatch(before)}
    return set(targets) <= given


def _operands_from(arguments: Words, start: int) -> Iterator[int]:
    """Yield each index that may hold the next operand. The word after an unknown option may be its value, or not."""
    option = ""
    for index in range(start, len(arguments)):
        word = arguments[index]
        if not is_operand(word):
            option = "" if "=" in word or word[0] == "+" or word == "--" or _WITHOUT_VALUE.fullmatch(word) else word
            continue
        if not _WITH_VALUE.fullmatch(option):
            yield index
        if not option:
            return
        option = ""


def is_operand(word: str) -> bool:
    """Return whether a word is no option, no toolchain as in `cargo +nightly`, and no variable as in `make V=1`."""
    return not re.match(r"[-+].|[A-Z_]+=", word)


def _plain(word: str) -> str:
    """Return one spelling for `./build/` and `build`."""
    return posixpath.normpath(word) if "/" in word else word


def _spelt_out(program: str, arguments: Words, synonyms: dict[str, str]) -> Iterator[str]:
    """Yield the arguments with `-rf` as `-r` and `-f`, and `--profile=release` as two words."""
    previous = ""
    for index, word in enumerate(arguments):
        if word == "--":
            yield word
            # What follows are operands, or the options of another program.
            yield from (f"-- {each}" if each.startswith("-") else _plain(each) for each in arguments[index + 1 :])
            return
        if program == "git" and re.fullmatch(r"-[a-ln-z]*m|--message", previous):
            parts = []
        elif program == "git" and (options := _GIT_SHORT_OPTIONS.fullmatch(word)):
            parts = [f"-{letter}" for letter in options[1] + options[2]]
        elif re.fullmatch(r"-[A-Za-z]{2,}", word) and program not in _LONG_OPTIONS_WITH_ONE_DASH:
            parts = [f"-{letter}" for letter in word[1:]]
        else:
            parts = word.split("=", 1) if word.startswith("-") else [_plain(word)]
        yield from (synonyms.get(part, part) for part in parts)
        previous = word
