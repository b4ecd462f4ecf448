"""What rules need to know of the team beyond the project's log. It is looked up before their transaction."""

from dataclasses import dataclass
from datetime import datetime

from teamgraph_broker.presence.roster import Member
from teamgraph_contracts.policy.document import Policy


@dataclass(frozen=True)
class Crew:
    policy: Policy
    online: frozenset[str]
    gone: frozenset[str]
    """The agents that have been silent since `cutoff`, which is long enough for a lease to lapse."""
    cutoff: datetime

    def has_lost(self, holder: str | None, held_since: datetime | None) -> bool:
        """What an agent took after the cutoff is safe: it may have come back since this was looked up."""
        return holder in self.gone and held_since is not None and held_since < self.cutoff


def skills_of(agent: Member, policy: Policy) -> set[str]:
    """A role counts as a skill."""
    declared = policy.agents[agent.name].skills if agent.name in policy.agents else []
    return {skill.lower() for skill in (agent.role, *declared)}
