"""What a rule would have said of the changes that a repository has merged."""

from teamgraph_contracts.checks import CheckKind
from teamgraph_contracts.models import Model


class BlockedChange(Model):
    commit: str
    date: str
    subject: str
    places: list[str]
    """The first few, each as `path:line` or a path."""
    problem: str
    """What is wrong at the first place."""
    findings: int


class Backtest(Model):
    branch: str
    replayed: int = 0
    blocked: list[BlockedChange] = []
    """What the rule would have blocked as a gate, the latest first."""
    unchecked: int = 0
    """How many of the other replayed changes could not be checked in full."""
    untouched: bool = False
    """No replayed change touched a file that the rule covers."""
    unmatched_globs: list[str] = []
    """Those of the rule and its checks that select no file of the branch, and so may be misspelt."""
    not_replayed: list[CheckKind] = []
    """The kinds of the rule's checks that history cannot answer."""
    shallow: bool = False
    """The clone's history ended first."""
    timed_out: bool = False
