"""What a check comes to."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""


class Broken(Exception):
    """A check failed, and knows what would mend it."""

    def __init__(self, detail: str, fix: str = "") -> None:
        super().__init__(detail)
        self.fix = fix


def attempt(check: str, probe: Callable[[], str], fix: str = "") -> Finding:
    """`probe` says what it saw, or raises. `fix` is for a failure that brings none of its own."""
    try:
        return Finding(check, "ok", probe())
    except (Broken, TeamgraphError, OSError) as error:
        return Finding(check, "failed", redact(str(error)), error.fix if isinstance(error, Broken) else fix)
