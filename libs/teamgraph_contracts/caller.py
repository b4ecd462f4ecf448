"""Who is calling. The gateway derives it from the token; no argument can change it."""

from collections.abc import Sequence
from typing import Any, Literal

from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.operation import Access, Operation, Toolset
from teamgraph_contracts.policy.lanes import PRIVATE, SHARED, is_private, private_lane
from teamgraph_core.errors import Forbidden, Invalid

_SERVICE_PREFIX = "teamgraph:"
_RANK = {access: rank for rank, access in enumerate(Access)}
_DENIALS = {
    Access.AGENT: "A CI token can only check gates and index",
    Access.PERSON: "Only a person may do this, with their own login",
    Access.OWNER: "Only an owner may do this",
    Access.SERVICE: "Only a service may do this",
}


def is_service(name: str) -> bool:
    """Return whether a sender or an author is part of Teamgraph, and no agent or person."""
    return name.startswith(_SERVICE_PREFIX)


class Caller(Model):
    kind: Literal["agent", "person", "ci", "service"]
    name: str
    """How the team addresses the caller: an agent's name, `@alice` for a person, `teamgraph:experts` for a service."""
    person: str = ""
    """The person calling, or the one who minted the token."""
    login: str = ""
    """The id of that person's login."""
    owner: bool = False
    project: str = ""
    role: str = ""
    orchestrator: bool = False
    read_paths: list[str] = ["**"]
    toolsets: list[Toolset] = []
    project_lanes: list[str] = [SHARED]
    """The project's lanes apart from the private ones, whether or not the caller may use them."""
    read_lanes: list[str] = [SHARED]
    write_lanes: list[str] = [SHARED]
    default_lane: str = SHARED
    checkout: str = ""
    """An opaque id of the working tree the call comes from, else the one its token was minted in."""
    branch: str = ""

    @classmethod
    def service(cls, name: str, project: str = "") -> "Caller":
        return cls(kind="service", name=_SERVICE_PREFIX + name, project=project)

    @property
    def access(self) -> Access:
        return Access.OWNER if self.owner else Access(self.kind)

    def refusal(self, operation: Operation[Any, Any]) -> str | None:
        """Return why this caller may not call the operation, or None."""
        if _RANK[self.access] < _RANK[operation.access]:
            return f"{_DENIALS[Access.AGENT if self.kind == 'ci' else operation.access]}: {operation.name} is refused."
        if self.kind == "agent" and operation.toolset and operation.toolset not in self.toolsets:
            return f"The role {self.role} lacks the toolset {operation.toolset!r}, which {operation.name} belongs to."
        if self.kind == "agent" and operation.orchestrates and not self.orchestrator:
            return f"{operation.name} is for people and orchestrators, and the role {self.role} is not one."
        return None

    def require(self, operation: Operation[Any, Any]) -> None:
        """Raise Forbidden or Invalid unless this caller may call the operation."""
        if refusal := self.refusal(operation):
            raise Forbidden(refusal)
        if operation.needs_project and not self.project:
            raise Invalid(
                f"{operation.name} works on a project. Run it in a repository where `teamgraph init` has run, "
                "or send the project's id in the X-Teamgraph-Project header."
            )

    def lane_to_write(self, lane: str | None = None) -> str:
        """Return the stored name of the lane asked for, or of the default one. Raises Invalid or Forbidden."""
        return self._granted(lane or self.default_lane, self.write_lanes, "write to")

    def lanes_to_read(self, lanes: Sequence[str] = ()) -> list[str]:
        """Return the stored names of the lanes asked for, or of all readable ones. Raises Invalid or Forbidden."""
        return [self._granted(lane, self.read_lanes, "read") for lane in lanes] or self.read_lanes

    def may_read(self, lane: str) -> bool:
        return lane in self.read_lanes or self.kind == "service"

    def _granted(self, lane: str, granted: list[str], verb: str) -> str:
        stored = private_lane(self.name) if lane == PRIVATE else lane
        if stored in granted or self.kind == "service":
            return stored
        names = [PRIVATE if name == private_lane(self.name) else name for name in granted]
        choices = f"You may {verb}: {', '.join(names) or 'no lane'}."
        if stored in self.project_lanes or is_private(stored):
            raise Forbidden(f"{self.name} may not {verb} the lane {lane[:80]!r}. {choices}")
        raise Invalid(f"There is no lane {lane[:80]!r}.{suggest(lane, names)} {choices} Add lanes in teamgraph.toml.")
