from dataclasses import dataclass
from datetime import datetime

from teamgraph_contracts.policy.document import Policy


@dataclass(frozen=True)
class TeamState:
    """What rules need to know that is not in the project's log. It is looked up before their transaction."""

    policy: Policy
    online: frozenset[str]
    expired: frozenset[str]
    """The agents with no heartbeat since `cutoff`, which is one lease ago."""
    cutoff: datetime

    def lease_expired(self, holder: str | None, held_since: datetime | None) -> bool:
        # What an agent took after the cutoff is safe: it may have come back since this was looked up.
        return holder in self.expired and held_since is not None and held_since < self.cutoff
