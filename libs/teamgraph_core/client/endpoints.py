"""The operations that core calls."""

from typing import NotRequired, TypedDict

from teamgraph_core.client.http import Endpoint
from teamgraph_core.permissions.roles import AgentSpec, RoleSpec


class NoArguments(TypedDict):
    pass


class Policy(TypedDict):
    roles: dict[str, RoleSpec]
    agents: dict[str, AgentSpec]


class Project(TypedDict):
    id: str
    git_url: NotRequired[str]
    path: NotRequired[str]
    roots: NotRequired[list[str]]
    policy: Policy
    applied: NotRequired[str]


class ProjectRegister(TypedDict):
    id: str
    name: str
    git_url: str | None
    path: str | None
    roots: NotRequired[list[str]]


class TokenCreate(TypedDict):
    agent: str
    role: str | None


class NewToken(TypedDict):
    token: str


class Revision(TypedDict):
    commit: str


class IndexPlan(TypedDict):
    tracked: Revision


PROJECT_GET = Endpoint("project_get", NoArguments, Project)
PROJECT_REGISTER = Endpoint("project_register", ProjectRegister, Project)
TOKEN_CREATE = Endpoint("token_create", TokenCreate, NewToken)
INDEX_PLAN = Endpoint("index_plan", NoArguments, IndexPlan)
