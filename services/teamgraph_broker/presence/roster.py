"""The agents of a project."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.evidence import Tokens
from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import NotFound

_MAX_NAMES_LISTED = 30


class Member(Model):
    name: str
    role: str
    requested_role: str | None = None
    """The role that its latest token was issued with, if one was asked for."""
    person: str | None = None
    """Whose agent it is. An agent that the policy declares is the whole team's."""
    status: Literal["idle", "busy", "blocked"] = "idle"
    """Its status while it is online."""
    doing: str | None = None
    tokens: Tokens | None = None
    """What all of its sessions have used."""

    def skills(self, policy: Policy) -> set[str]:
        """Return its declared skills and its role, in lower case."""
        declared = policy.agents[self.name].skills if self.name in policy.agents else []
        return {skill.lower() for skill in (self.role, *declared)}


ROSTER = Table("roster", Member)


@dataclass(frozen=True)
class TeamState:
    """The policy and presence, which are not in the project's log, and so are looked up before a transaction."""

    policy: Policy
    online: frozenset[str]
    expired: frozenset[str]
    """The agents with no heartbeat since `cutoff`, which is one lease ago."""
    cutoff: datetime

    def lease_expired(self, holder: str | None, held_since: datetime | None) -> bool:
        # What an agent took after the cutoff is safe: it may have come back since this was looked up.
        return holder in self.expired and held_since is not None and held_since < self.cutoff


def find_member(tx: Transaction, name: str) -> Member:
    member = tx.get(ROSTER, name)
    if member is None:
        names = tx.keys(ROSTER)
        raise NotFound(
            f"There is no agent {name!r} in this project.{suggest(name, names)} "
            f"Agents: {', '.join(names[:_MAX_NAMES_LISTED]) or 'none yet'}. A person's name takes an @."
        )
    return member


def set_status(tx: Transaction, name: str, status: str, doing: str | None = None) -> None:
    """Set an agent's status. People and services are not on the roster, and are skipped."""
    if member := tx.get(ROSTER, name):
        tx.put(ROSTER, name, member.replace(status=status, doing=doing))


def apply_policy(tx: Transaction, policy: Policy) -> None:
    """Add the declared agents, so that mail can wait for them, and bring every role up to date."""
    for name in dict.fromkeys([*tx.keys(ROSTER), *policy.agents]):
        member = tx.get(ROSTER, name) or Member(name=name, role="")
        tx.put(ROSTER, name, member.replace(role=policy.role_of(name, member.requested_role)))
