"""Puts a check into a few plain words, for a briefing, a history or a command's output."""

import json
from collections.abc import Iterable
from typing import Any

from teamgraph_contracts.checks import RuleCheck


def describe(check: RuleCheck) -> str:
    """Return a phrase that has the rule as its subject, such as "forbids running `pip`"."""
    phrase = " and ".join(filter(None, _clauses(check)))
    return f"{phrase} (in {' '.join(check.paths)})" if check.paths else phrase


def _clauses(check: RuleCheck) -> list[str]:
    forbidden = _any_of(check.forbid)
    match check.kind:
        case "line":
            files = f"a file that gains `{check.when}`" if check.when else "each changed file"
            return [forbidden and f"forbids {forbidden}", check.require and f"requires `{check.require}` in {files}"]
        case "code":
            return [f"forbids {check.language or 'the'} code {forbidden}"]
        case "import":
            return [f"forbids importing {forbidden}"]
        case "together":
            return [f"needs a change to {_any_of(check.needs)} too"]
        case "frozen":
            exception = f"lets them merge only with a change to {_any_of(check.unless)}" if check.unless else ""
            return ["forbids editing the files", exception]
        case "command":
            return [f"forbids running {forbidden}" + (f" (use `{check.instead}`)" if check.instead else "")]
        case "commit":
            return [
                forbidden and f"forbids {forbidden} in commit messages",
                check.require and f"requires `{check.require}` in each commit message",
            ]
        case "run":
            return [f"needs the command `{check.command}` of teamgraph.toml to pass"]
        case "ask":
            return [f'asks a model "{check.question}"' + (" (its answer may block)" if check.blocks else "")]


def _any_of(entries: Iterable[str | dict[str, Any]]) -> str:
    return " or ".join(
        f"`{each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)}`" for each in entries
    )
