"""The agents of a project."""

from typing import Literal

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import NotFound

_NAMES_LISTED = 30


class Member(Model):
    name: str
    role: str
    requested_role: str | None = None
    """The role that its latest token was minted with, if one was asked for."""
    person: str | None = None
    """Whose agent it is. An agent that the policy declares is the whole team's."""
    status: Literal["idle", "busy", "blocked"] = "idle"
    """What it shows while it is online."""
    doing: str | None = None


ROSTER = Table("roster", Member)


def member(transaction: Transaction, name: str) -> Member:
    """Raises NotFound, with the closest name."""
    found = transaction.get(ROSTER, name)
    if found is None:
        names = transaction.keys(ROSTER)
        raise NotFound(
            f"There is no agent {name!r} in this project.{suggest(name, names)} "
            f"Agents: {', '.join(names[:_NAMES_LISTED]) or 'none yet'}. A person's name takes an @."
        )
    return found


def set_status(transaction: Transaction, name: str, status: str, doing: str | None = None) -> None:
    """Does nothing for a person or a service, who are not on the roster."""
    if found := transaction.get(ROSTER, name):
        transaction.put(ROSTER, name, found.replace(status=status, doing=doing))


def follow_policy(transaction: Transaction, policy: Policy) -> None:
    """Enrol the declared agents, so that mail can wait for them, and bring every role up to date."""
    for name in dict.fromkeys([*transaction.keys(ROSTER), *policy.agents]):
        known = transaction.get(ROSTER, name) or Member(name=name, role="")
        transaction.put(ROSTER, name, known.replace(role=policy.role_of(name, known.requested_role)))
