"""The `command` check, which holds the commands that an agent is about to run against those that a rule forbids."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile

from teamgraph_checks.breaches import Hit
from teamgraph_checks.change import Change
from teamgraph_checks.command_lines import ENVIRONMENT_LAUNCHERS, Launched, is_operand, launched_commands, starts_with
from teamgraph_checks.scope import Scope
from teamgraph_contracts.checks import RuleCheck
from teamgraph_core.errors import Invalid
from teamgraph_core.shell.commands import commands_in

_MAX_READINGS = 100
"""Of one command. Each unknown option of a launcher doubles the ways to read what follows it."""
_REGEX_SYNTAX = re.compile(r"^\^|\\[sbwd]|\.[*+]|\(.*\|.*\)|\w\|\w|\$$")
_OPERATORS = ("|", "||", "&&", ";", "&", ">", ">>", "<")
_PLACEHOLDER = re.compile(r"[<\[{(].*|[A-Z_]{2,}|\.\.\.|…")


def find(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    commands = scope.cached("launched commands", lambda: _all_commands(scope.change))
    advice = f" Use `{check.instead.strip('`')}` instead." if check.instead else ""
    for entry in check.forbidden if commands else ():
        start = _words(entry)
        if any(starts_with(each.words, start) and not _is_advised(each, start, check.instead) for each in commands):
            yield Hit("forbidden", f"Do not run `{entry}`.{advice}", text=entry)


def validate(place: str, check: RuleCheck, paths: Sequence[str]) -> None:
    if check.paths:
        raise Invalid(f"{place}.paths: a command belongs to no file, so this check takes no paths.")
    for entry in check.forbidden:
        try:
            words = _words(entry)
        except ValueError as error:
            raise Invalid(f"{place}.forbid: {entry!r} is no command ({str(error).lower()}).") from None
        # After an option, as in `rm -rf *`, a star is what the agent would type.
        if _REGEX_SYNTAX.search(entry) or "*" in takewhile(lambda word: not word.startswith("-"), words):
            raise Invalid(f"{place}.forbid: {entry!r} is a pattern. Give a command's first words, as in `pip install`.")
        if any(word in _OPERATORS for word in words):
            raise Invalid(f"{place}.forbid: {entry!r} is a shell line. Give each command as an entry of its own.")
        if not words or not re.fullmatch(r"[^-=][^=]*", words[0]):
            raise Invalid(f"{place}.forbid: {entry!r} does not start with a program, as `git push --force` does.")


def example(check: RuleCheck, paths: Sequence[str], text: str) -> Change:
    return Change("tool", commands=commands_in(text))


def _all_commands(change: Change) -> list[Launched]:
    return [each for words in change.commands if words for each in islice(launched_commands(words), _MAX_READINGS)]


def _is_advised(command: Launched, start: Sequence[str], instead: str) -> bool:
    """Return whether a command that starts as forbidden is what the rule asks for, as `uv run pytest` may be."""
    for launcher in command.launchers:
        if re.search(rf"(?<![\w-]){re.escape(launcher)}\s", f"{instead} ") and _launches(launcher, start, instead):
            return True
        if launcher in ENVIRONMENT_LAUNCHERS and len(start) == 1 and not instead:
            return True
    return _follows(command.words, start, instead.strip("`").split())


def _follows(words: Sequence[str], start: Sequence[str], advice: Sequence[str]) -> bool:
    """Return whether a command adds to the forbidden start what the advice adds, as `pytest <file>` adds a file."""
    leading = list(takewhile(lambda word: not _PLACEHOLDER.fullmatch(word), advice))
    if len(leading) < len(start) or not starts_with(leading, start):
        return False
    if len(leading) > len(start):
        return starts_with(words, leading)
    fixed = [word for word in advice if not _PLACEHOLDER.fullmatch(word)]
    return len(fixed) < len(advice) and starts_with(words, fixed) and _operands(words) > _operands(fixed)


def _operands(words: Sequence[str]) -> int:
    return len(list(filter(is_operand, words)))


def _launches(launcher: str, start: Sequence[str], instead: str) -> bool:
    """Return whether the advice is to use the launcher, and not merely a script, as `yarn format` is."""
    return launcher in ENVIRONMENT_LAUNCHERS or start[0] in instead.replace("`", " ").split()


@lru_cache(maxsize=10_000)
def _words(entry: str) -> tuple[str, ...]:
    return tuple(shlex.split(entry))
