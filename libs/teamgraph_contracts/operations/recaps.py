"""Where sessions stopped."""

from datetime import datetime

from teamgraph_contracts.models import Model, NoArguments
from teamgraph_contracts.operation import Operation


class TestRun(Model):
    command: str
    exit_code: int | None = None
    """Absent unless the client stated it, and the command line passes the tests' own status on."""
    edited_since: bool = False


class Recap(Model):
    session: str
    agent: str
    branch: str
    """Empty on a detached HEAD, outside git, and where an imported session does not say."""
    time: datetime
    """When it was last active."""
    goal: str | None = None
    last_request: str | None = None
    files: list[str] = []
    """Those that it changed, the latest first."""
    test: TestRun | None = None
    remaining: list[str] = []
    """In the agent's own words."""
    last_words: str | None = None
    """How the agent's last reply ended, if nothing was found to remain."""
    since: str | None = None
    """The goal of a later, small session that dealt with something else."""
    running: bool = False
    text: str = ""
    """All of this as a model is told it."""


class Recaps(Model):
    recaps: list[Recap]
    """One for each branch, the latest first. Only a checkout can tell which of those are merged."""
    tracked: str


RECAP_LIST = Operation(
    name="recap_list",
    service="memory",
    description="Where the last session of the caller's person stopped, on each branch.",
    request=NoArguments,
    reply=Recaps,
    toolset="memory",
    tool=False,
)
