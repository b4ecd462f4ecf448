"""A project's folded state, on which the broker's rules run without a bus."""

import tomllib
from datetime import UTC, datetime, timedelta

from teamgraph_broker.log.state import Entry, State, Transaction
from teamgraph_broker.mail import inboxes, views
from teamgraph_broker.presence import roster
from teamgraph_broker.presence.roster import TeamState
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.policy.document import Policy

OWNER = "@owner"


class World:
    """The policy's agents are on the roster, and offline until they are added to `online`."""

    def __init__(self, policy):
        self.policy = Policy.parse(tomllib.loads(policy))
        self.state = State()
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.online = set()
        self.expired = set()
        self.apply(roster.apply_policy, self.policy)

    @property
    def team(self):
        cutoff = self.now - timedelta(minutes=2)
        return TeamState(self.policy, frozenset(self.online), frozenset(self.expired), cutoff)

    def caller(self, name):
        if name.startswith("@"):
            return Caller(kind="person", name=name, person=name[1:])
        role = self.policy.role_of(name)
        orchestrator = self.policy.all_roles[role].orchestrator
        return Caller(kind="agent", name=name, role=role, orchestrator=orchestrator, person=OWNER[1:])

    def advance(self, **duration):
        self.now += timedelta(**duration)

    def read(self, view, *arguments):
        return view(Transaction(self.state, self.now), *arguments)

    def apply(self, rule, *arguments):
        """Run a rule and keep its changes, unless it raises."""
        tx = Transaction(self.state, self.now)
        result = rule(tx, *arguments)
        entry = Entry(previous=0, time=self.now, actor="", operation="", key="", changes=tx.changes(), reply={})
        self.state.apply(entry, 0)
        return result

    def take_mail(self, name):
        """Return someone's unread messages, and acknowledge them."""
        messages = self.read(views.unread, name).messages
        if messages:
            self.apply(inboxes.acknowledge, name, messages[-1].id)
        return messages

    def take_texts(self, name):
        return "\n".join(message.text for message in self.take_mail(name))

    def open_requests(self, name):
        return self.read(views.open_requests, name).messages

    def status_of(self, name):
        return self.read(roster.find_member, name).status
