"""The whole of `teamgraph.toml`, and what it grants."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from teamgraph_contracts.models import Request, suggest
from teamgraph_contracts.names import AgentName, Name
from teamgraph_contracts.policy.experts import Expert
from teamgraph_contracts.policy.lanes import PRIVATE, SHARED, is_private
from teamgraph_contracts.policy.roles import Agent, LaneGrants, Role
from teamgraph_contracts.policy.rules import PolicyRule
from teamgraph_contracts.policy.workflow import PERSON, WorkflowSection
from teamgraph_core.indexing.limits import DEFAULT_COMMITS, MAX_COMMITS
from teamgraph_core.permissions.roles import MEMBER, resolve_role

FORMAT_VERSION = 1


class ProjectSection(Request):
    id: Name | None = None
    """Written by `init`. Clones and worktrees with the same id share one memory."""
    name: str | None = None
    branch: str | None = None
    """The tracked branch. Unset, it is the branch that was indexed first."""
    products: list[str] = []
    """Whose knowledge applies here. Unset, the repository is a product of its own name."""
    platforms: list[str] = []
    """Such as `web` or `ios`. Rules for these platforms apply here."""
    exclude: list[str] = []
    """Globs that are never indexed, on top of git's ignore rules."""
    history: int = Field(DEFAULT_COMMITS, ge=0, le=MAX_COMMITS)
    """How many of the tracked branch's newest commits memory holds. With 0 it holds none."""
    lanes: list[Name] = []
    """Lanes beside `shared` and the private ones."""
    isolated: bool = False
    """Keep every agent to its private lane, unless its role grants more. Code stays visible to all."""
    command_timeout_s: int = Field(600, ge=1, le=86_400)
    """How long each entry of `[commands]` may run."""


class Policy(Request):
    version: int = FORMAT_VERSION
    project: ProjectSection = ProjectSection()
    roles: dict[Name, Role] = {}
    agents: dict[AgentName, Agent] = {}
    workflow: WorkflowSection = WorkflowSection()
    experts: dict[Name, Expert] = {}
    commands: dict[Name, Annotated[str, Field(min_length=1, max_length=4000)]] = {}
    """Shell lines by name, such as `test = "pytest -q"`. They run at the top of the checkout."""
    rules: dict[Name, PolicyRule] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer(cls, given: Any) -> Any:
        version = given.get("version") if isinstance(given, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(f"version {version} is newer than this Teamgraph reads ({FORMAT_VERSION}): upgrade it")
        return given

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if PRIVATE in self.project.lanes:
            raise ValueError(f"project.lanes: every agent has a {PRIVATE!r} lane already, so choose another name")
        for name, agent in self.agents.items():
            if agent.role and agent.role not in self.all_roles:
                raise ValueError(f"agents.{name}: no role {agent.role!r}.{suggest(agent.role, self.all_roles)}")
        for name in self.roles:
            self._check_lanes(name)
        for name, steps in self.workflow.steps.items():
            for role in {role for step in steps for role in step.roles} - {PERSON, *self.all_roles}:
                raise ValueError(f"workflow.steps.{name}: no role {role!r}.{suggest(role, self.all_roles)}")
            for step in steps:
                for command in step.runs:
                    self._check_command(f"workflow.steps.{name}.{step.name}.runs", command)
        for name, rule in self.rules.items():
            for index, check in enumerate(rule.checks):
                if check.command:
                    self._check_command(f"rules.{name}.checks.{index}.command", check.command)
        return self

    def _check_command(self, key: str, command: str) -> None:
        if command not in self.commands:
            raise ValueError(f"{key}: [commands] has no {command!r}.{suggest(command, self.commands)}")

    def _check_lanes(self, role: str) -> None:
        grants = self.lane_grants(role)
        writable = grants.write or []
        for lane in (*(grants.read or []), *writable):
            if lane not in (*self.lanes, PRIVATE) and not is_private(lane):
                raise ValueError(f"roles.{role}.lanes: {lane!r} is not in project.lanes.{suggest(lane, self.lanes)}")
        if grants.default not in (*writable, PRIVATE):
            raise ValueError(f"roles.{role}.lanes: the default {grants.default!r} is not a lane that it may write")

    @property
    def all_roles(self) -> dict[str, Role]:
        """Return the declared roles, and the unrestricted `member` unless the policy redefines it."""
        return {MEMBER: Role(), **self.roles}

    @property
    def lanes(self) -> list[str]:
        return list(dict.fromkeys([SHARED, *self.project.lanes]))

    def role_of(self, agent: str, requested: str | None = None) -> str:
        declared = self.agents[agent].role if agent in self.agents else None
        return resolve_role(agent, declared, requested, self.roles)

    def lane_grants(self, role: str) -> LaneGrants:
        """Return the role's lane grants with every default filled in."""
        stated = self.all_roles[role].lanes
        open_lanes = [] if self.project.isolated else self.lanes
        read = open_lanes if stated.read is None else stated.read
        write = open_lanes if stated.write is None else stated.write
        return LaneGrants(read=read, write=write, default=stated.default or (SHARED if SHARED in write else PRIVATE))
