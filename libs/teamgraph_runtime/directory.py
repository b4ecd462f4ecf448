"""People, tokens and projects. The broker writes them, and every service reads them from the bus."""

import asyncio
import hashlib
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.people import Person
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.lanes import PRIVATE, private_lane
from teamgraph_core.errors import Forbidden, NotFound, Unauthenticated
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.bus import Bus

_HOW_TO_RENEW = "Mint a new one with `teamgraph token`, or log in again."


class Grant(Model):
    """The identity behind a token. It is stored under the token's hash; the token itself is never stored."""

    kind: Literal["invitation", "login", "agent", "ci", "dashboard"]
    person: str
    login: str = ""
    """The id of this login, or of the one that minted the token. The token is valid while the person lists it."""
    name: str = ""
    project: str = ""
    role: str | None = None
    checkout: str = ""
    created: datetime
    expires: datetime | None = None


class Identity(NamedTuple):
    caller: Caller
    expires: datetime | None


def token_hash(token: str) -> str:
    # Tokens are long and random, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Directory:
    def __init__(self, bus: Bus) -> None:
        self.grants = Bucket(bus.streams, "TG_TOKENS", Grant)
        self.people = Bucket(bus.streams, "TG_PEOPLE", Person)
        # Nearly every call reads its project, and a policy with hundreds of rules is slow to parse.
        self.projects = Bucket(bus.streams, "TG_PROJECTS", Project, keep_parsed=256)

    async def project(self, project_id: str) -> Project:
        """Return a registered project. Raises NotFound."""
        project = await self.projects.get(project_id)
        if project is None:
            raise project_not_found(project_id)
        return project

    async def policy(self, project_id: str) -> Policy:
        """Return the policy that a person last applied."""
        return (await self.project(project_id)).policy

    async def authenticate(self, token: str, project_id: str = "") -> Identity:
        """Return a token's caller, which has no project if `project_id` is not registered.

        A token that names a project ignores `project_id`. Raises Unauthenticated, Forbidden or Unavailable.
        """
        grant = await self.grants.get(token_hash(token))
        if grant is None or (grant.expires and grant.expires < datetime.now(UTC)):
            raise Unauthenticated(f"This token is unknown, revoked or expired. {_HOW_TO_RENEW}")
        if grant.kind == "invitation":
            raise Unauthenticated("This is an invitation. Exchange it for a login with `teamgraph login URL`.")
        project_id = grant.project or project_id
        person, project = await asyncio.gather(self.people.get(grant.person), self._project_if_named(project_id))
        if person is None or not person.has_login(grant.login):
            raise Unauthenticated(f"The login behind this token has ended. {_HOW_TO_RENEW}")
        if grant.project and project is None:
            raise Unauthenticated(f"This token's project was removed. {_HOW_TO_RENEW}")
        return Identity(_caller(grant, person, project), grant.expires)

    async def delete_grants(self, has_ended: Callable[[Grant], object]) -> None:
        for key, grant in (await self.grants.items()).items():
            if has_ended(grant):
                await self.grants.delete(key)

    def write_subjects(self) -> list[str]:
        return [subject for bucket in (self.grants, self.people, self.projects) for subject in bucket.write_subjects()]

    async def _project_if_named(self, project_id: str) -> Project | None:
        return await self.projects.get(project_id) if project_id else None


def project_not_found(project_id: str) -> NotFound:
    return NotFound(f"The project {project_id[:80]!r} is not registered. Run `teamgraph init` in its repository.")


def _caller(grant: Grant, person: Person, project: Project | None) -> Caller:
    policy = project.policy if project else Policy()
    caller = Caller(
        kind="ci",
        name=f"ci:{grant.name}",
        person=person.name,
        login=grant.login,
        project=project.id if project else "",
        checkout=grant.checkout,
        project_lanes=policy.lanes,
        read_lanes=[],
        write_lanes=[],
    )
    if grant.kind == "ci":
        return caller
    if grant.kind == "agent":
        return _agent_caller(caller, grant, policy)
    lanes = [*policy.lanes, private_lane(person.address)]
    return caller.replace(kind="person", name=person.address, owner=person.owner, read_lanes=lanes, write_lanes=lanes)


def _agent_caller(caller: Caller, grant: Grant, policy: Policy) -> Caller:
    role = policy.role_of(grant.name, grant.role)
    if role not in policy.all_roles:
        raise Forbidden(f"The role {role} is no longer in this project's policy. {_HOW_TO_RENEW}")
    lanes = policy.lane_grants(role)
    own = private_lane(grant.name)

    def stored_lanes(names: list[str] | None) -> list[str]:
        return list(dict.fromkeys([*(name for name in names or [] if name != PRIVATE), own]))

    return caller.replace(
        kind="agent",
        name=grant.name,
        role=role,
        orchestrator=policy.all_roles[role].orchestrator,
        read_paths=policy.all_roles[role].paths.read,
        toolsets=policy.all_roles[role].toolsets,
        read_lanes=stored_lanes(lanes.read),
        write_lanes=stored_lanes(lanes.write),
        default_lane=own if lanes.default == PRIVATE else lanes.default,
    )
