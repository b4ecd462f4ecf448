"""Roles, and the agents that play them."""

from typing import Literal, get_args

from teamgraph_contracts.models import Request
from teamgraph_contracts.names import Name
from teamgraph_contracts.operation import Toolset

MEMBER = "member"


class PathGrants(Request):
    """Globs, relative to the repository. One that starts with `!` takes paths away again."""

    read: list[str] = ["**"]
    create: list[str] = ["**"]
    modify: list[str] = ["**"]
    delete: list[str] = ["**"]


class LaneGrants(Request):
    """An agent always has its private lane. Left unset, the rest follows from the project's `isolated`."""

    read: list[str] | None = None
    write: list[str] | None = None
    default: str | None = None
    """Where a save goes when the call names no lane."""


class Role(Request):
    description: str = ""
    instructions: str = ""
    orchestrator: bool = False
    toolsets: list[Toolset] = list(get_args(Toolset))
    paths: PathGrants = PathGrants()
    lanes: LaneGrants = LaneGrants()


class Agent(Request):
    role: Name | None = None
    """Unset, it is the role of the agent's own name if there is one, and otherwise `member`."""
    client: Literal["claude", "codex", "gemini", "cursor"] | None = None
    skills: list[str] = []
