"""The ids of a session's nodes. One name in two lanes is two sessions, so that no lane can overwrite another."""

import json
from dataclasses import dataclass

from teamgraph_contracts.caller import Caller
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Node


@dataclass(frozen=True)
class Session:
    project: str
    lane: str
    name: str

    @property
    def id(self) -> str:
        return f"session:{self._digest()}"

    @property
    def tombstone_id(self) -> str:
        """The id of the node that lists the session's forgotten turns."""
        return f"forgotten:{self._digest()}"

    def turn_id(self, turn: str) -> str:
        return f"turn:{self._digest(turn)}"

    def new_node(self, caller: Caller, time: str) -> Node:
        props = {"session": self.name, "lane": self.lane, "author": caller.name, "person": caller.person, "time": time}
        return Node(self.id, "Session", props)

    def _digest(self, *parts: str) -> str:
        return digest(json.dumps([self.project, self.lane, self.name, *parts]))[:20]


def agent_node(caller: Caller) -> Node:
    return Node(f"agent:{caller.project}:{caller.name}", "Agent", {"name": caller.name})
