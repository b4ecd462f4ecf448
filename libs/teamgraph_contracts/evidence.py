"""What Teamgraph saw when it ran a run's commands, and what the run cost."""

import hashlib
import json
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from teamgraph_contracts.models import Request
from teamgraph_contracts.names import Name

GATE = "teamgraph gate"
"""The `command` of the gate's evidence. No entry of `[commands]` can have this name."""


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


class Tokens(Request):
    input: int = Field(0, ge=0)
    """Without those that were read from a cache."""
    cached: int = Field(0, ge=0)
    output: int = Field(0, ge=0)
    cost_usd: float | None = Field(None, ge=0)
    """Set only where the client states it."""


class StepUsage(Tokens):
    agent: Name
    step: Name
