"""The result of a check."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""


class CheckFailed(Exception):
    """A check failed, and knows what would mend it."""

    def __init__(self, detail: str, fix: str = "") -> None:
        super().__init__(detail)
        self.fix = fix


def run_check(check: str, probe: Callable[[], str], fix: str = "") -> Finding:
    """Run a probe, which returns what it saw or raises. `fix` is for a failure that brings none of its own."""
    try:
        return Finding(check, "ok", probe())
    except (CheckFailed, TeamgraphError, OSError) as error:
        return Finding(check, "failed", redact(str(error)), error.fix if isinstance(error, CheckFailed) else fix)
