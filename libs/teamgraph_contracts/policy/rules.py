"""The rules that `teamgraph.toml` declares."""

from typing import Annotated, Literal

from pydantic import Field

from teamgraph_contracts.checks import AnyPattern, Checks, Globs, OnePattern
from teamgraph_contracts.models import Request
from teamgraph_contracts.names import Name, Title

RuleLevel = Literal["ci-gate", "must", "should", "nice-to-have"]


class PolicyRule(Request):
    title: Title
    level: RuleLevel = "must"
    """Only `ci-gate` blocks. The others warn. A rule in this file stays at its level, however often it is broken."""
    detail: Annotated[str, Field(max_length=100_000)] = ""
    paths: Globs = []
    """The files that the rule and each of its checks cover. Without any, every file."""
    forbid: AnyPattern = ""
    """A regex, or a list of them, that no added line may match."""
    require: OnePattern = ""
    """A regex that one of the lines added to each file must match."""
    checks: Checks = []
    id: Name | None = None
    """Written by `rules export`, so that the stored rule keeps its history."""
    waived: Annotated[list[Name], Field(max_length=1000)] = []
    """The ids of findings that are false alarms."""
