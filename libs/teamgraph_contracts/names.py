"""Constrained strings that several operations share."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from teamgraph_core.errors import Invalid
from teamgraph_core.paths import repo_relative, split_outside_braces

EVERYONE = "all"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


def _name(value: str) -> str:
    if not _NAME.fullmatch(value):
        raise ValueError("a name has up to 64 letters, digits, '_', '-' or '.', and starts with a letter or digit")
    return value


def _agent_name(value: str) -> str:
    if value == EVERYONE:
        raise ValueError(f"{EVERYONE!r} addresses the whole team, so no agent can have that name")
    return value


def _repo_path(value: str) -> str:
    try:
        return repo_relative(value)
    except Invalid as error:
        raise ValueError(error.message) from None


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("must not be empty")
    return value


def _split_at_commas(given: object) -> object:
    if isinstance(given, list) and len(given) == 1 and isinstance(given[0], str):
        return [item.strip() for item in split_outside_braces(given[0]) if item.strip()]
    return given


CommaSeparated = BeforeValidator(_split_at_commas)
"""Accepts "1, 2" for a list. Use it only where no item can hold a comma outside braces."""
Name = Annotated[str, AfterValidator(_name)]
AgentName = Annotated[Name, AfterValidator(_agent_name)]
RepoPath = Annotated[str, StringConstraints(max_length=1024), AfterValidator(_repo_path)]
"""A path inside the repository, with forward slashes."""
Title = Annotated[str, StringConstraints(max_length=500), AfterValidator(_not_blank)]
Text = Annotated[str, StringConstraints(max_length=100_000), AfterValidator(_not_blank)]
