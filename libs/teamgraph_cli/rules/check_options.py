"""Reads the `--check` option."""

import contextlib
import json
import tomllib
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from teamgraph_contracts.checks import RuleCheck
from teamgraph_core.errors import Invalid, TeamgraphError

_EXAMPLE = '{ kind = "command", forbid = "pip install" }'

CheckOptions = Annotated[
    list[str] | None,
    typer.Option("--check", help=f"A check as a TOML inline table or JSON, such as '{_EXAMPLE}'. Repeat for several."),
]


def parse_checks(texts: Iterable[str]) -> list[RuleCheck]:
    """Return the checks of the options, each of which holds one or a list. Raises Invalid, naming the option."""
    checks = []
    for text in filter(None, map(str.strip, texts)):
        value = _parse(text)
        try:
            checks += [RuleCheck.parse(each) for each in (value if isinstance(value, list) else [value])]
        except TeamgraphError as error:
            problem = error.message.replace("unknown argument", "unknown key")
            raise Invalid(f"--check {text[:80]}: {problem}") from error
    return checks


def _parse(text: str) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    try:
        return tomllib.loads(f"check = {text}" if text.startswith(("{", "[")) else f"check = {{{text}}}")["check"]
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = str(error).partition(" (at ")[0]
        raise Invalid(
            f"--check {text[:80]} is neither JSON nor a TOML inline table ({cause}). Write it like {_EXAMPLE}, "
            "with a regex in single quotes or its backslashes doubled."
        ) from error
