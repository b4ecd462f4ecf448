"""An operation is declared once. Its subject, MCP tool, HTTP route and reference entry all derive from that."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, Literal, TypeVar

from teamgraph_contracts.models import Model, Request

RequestT = TypeVar("RequestT", bound=Request)
ReplyT = TypeVar("ReplyT", bound=Model)
PayloadT = TypeVar("PayloadT", bound=Model)

ServiceName = Literal["gateway", "broker", "memory", "ingestion", "maintenance", "experts"]
Toolset = Literal["messages", "memory", "code", "knowledge", "board", "debate", "workflow", "experts"]

DEFAULT_TIMEOUT_S = 20.0


class Access(StrEnum):
    """Who may call an operation. Each level admits the ones below it."""

    CI = "ci"
    AGENT = "agent"
    PERSON = "person"
    OWNER = "owner"
    SERVICE = "service"
    """Callable only over the bus: the gateway has no route for it."""


@dataclass(frozen=True, kw_only=True)
class Operation(Generic[RequestT, ReplyT]):
    name: str
    service: ServiceName
    description: str
    request: type[RequestT]
    reply: type[ReplyT]
    access: Access = Access.AGENT
    toolset: Toolset | None = None
    """An agent may call it only if its role has this toolset."""
    tool: bool = True
    """With a toolset, whether it is also an MCP tool. Everything else is HTTP only."""
    orchestrates: bool = False
    """Among agents, only an orchestrator may call it."""
    needs_project: bool = True
    writes: bool = False
    """A write may be sent again with the same `Call.key`, even concurrently, and must then take effect once."""
    replays_reply: bool = True
    """Whether the retry of a write gets the stored first reply. If not, its handler must recognise the key."""
    waits: bool = False
    """Whether it is a long poll, which has its own concurrency limit and returns early when the service drains."""
    shows_life: bool = True
    """Whether a call proves that the agent's client is running."""
    during_restore: bool = False
    """Whether it is served during a restore, when all other operations are paused."""
    timeout_s: float = DEFAULT_TIMEOUT_S

    @property
    def subject(self) -> str:
        return f"tg.op.{self.service}.{self.name}"

    @property
    def is_tool(self) -> bool:
        return self.toolset is not None and self.tool


@dataclass(frozen=True)
class Event(Generic[PayloadT]):
    """A message published to the current subscribers. It is not stored, so nothing may depend on receiving it."""

    name: str
    fact: type[PayloadT]

    @property
    def subject(self) -> str:
        return f"tg.event.{self.name}"
