"""What Teamgraph saw when it ran a run's commands, and what the run cost."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from teamgraph_contracts.models import Request
from teamgraph_contracts.names import Name
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.paths import selected

GATE = "teamgraph gate"
"""The `command` of the gate's evidence. No entry of `[commands]` can have this name."""
_LINE_CHARACTERS = 200


def changes_within(files: Mapping[str, str], paths: Sequence[str], left_out: Sequence[str]) -> dict[str, str]:
    """Return the fingerprints of the files that belong to a run. With no `paths`, it is not limited to any."""
    return {
        path: value for path, value in files.items() if selected(path, paths or ["**"]) and not selected(path, left_out)
    }


def content_id(base: str, changes: Mapping[str, str]) -> str:
    """Return an id for a run's content: its base commit, and the fingerprints of its changed files."""
    return hashlib.sha256(json.dumps([base, sorted(changes.items())]).encode()).hexdigest()[:32]


class Evidence(Request):
    command: str = Field(max_length=64)
    """The name of an entry of `[commands]`, or `teamgraph gate`."""
    line: str = Field("", max_length=4000)
    outcome: Literal["passed", "failed", "timed_out", "not_started"]
    exit_code: int | None = None
    duration_s: float = Field(ge=0)
    tail: str = Field("", max_length=4000)
    """The end of its output, redacted."""
    content: str = Field(max_length=64)
    """The `content_id` of what it ran on."""
    sandboxed: bool = False

    @model_validator(mode="after")
    def _refuse_contradiction(self) -> Self:
        if self.outcome == "passed" and self.exit_code not in (0, None):
            raise ValueError(f"{self.command} exited {self.exit_code}, so its outcome cannot be passed")
        return self


def describe(evidence: Evidence) -> str:
    """Return a line that says what ran and how it ended."""
    line = shortened(one_line(evidence.line), _LINE_CHARACTERS)
    name = f"{evidence.command} (`{line}`)" if line and evidence.command != GATE else evidence.command
    if evidence.outcome == "not_started":
        return f"{name} could not be started"
    if evidence.outcome == "timed_out":
        return f"{name} timed out, and was stopped after {evidence.duration_s:.1f} s"
    exit_code = "" if evidence.exit_code is None else f" with exit code {evidence.exit_code}"
    return f"{name} {evidence.outcome}{exit_code} in {evidence.duration_s:.1f} s"


def describe_in_full(evidence: Evidence) -> str:
    """Return that line for whoever relies on the result, who has to know if the command ran without a sandbox."""
    return describe(evidence) + ("" if evidence.sandboxed or not evidence.line else ", without a sandbox")


class Tokens(Request):
    input: int = Field(0, ge=0)
    """Without those that were read from a cache."""
    cached: int = Field(0, ge=0)
    output: int = Field(0, ge=0)
    cost_usd: float | None = Field(None, ge=0)
    """Set only where the client states it."""


def total_tokens(counts: Iterable[Tokens]) -> Tokens:
    """Return the sum. It has a cost if any of the counts has one."""
    parts = list(counts)
    costs = [part.cost_usd for part in parts if part.cost_usd is not None]
    return Tokens(
        input=sum(part.input for part in parts),
        cached=sum(part.cached for part in parts),
        output=sum(part.output for part in parts),
        cost_usd=round(sum(costs), 6) if costs else None,
    )


class StepUsage(Tokens):
    agent: Name
    step: Name
