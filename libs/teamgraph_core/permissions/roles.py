"""Which role an agent has, and what a role may do to which paths. Paths are relative, and the root is the empty one."""

from collections.abc import Container, Mapping
from typing import NotRequired, TypedDict

from teamgraph_core.paths import matches, may_match_below, selected
from teamgraph_core.permissions.paths import is_within, normalize

MEMBER = "member"
"""The default role. It may do everything, unless the policy redefines it."""
CHANGES = ("create", "modify", "delete")
VERBS = ("read", *CHANGES)


class RoleSpec(TypedDict):
    paths: dict[str, list[str]]
    """The globs for each of `VERBS`."""
    orchestrator: NotRequired[bool]
    handoff: NotRequired[str | None]
    scratch: NotRequired[list[str]]


class AgentSpec(TypedDict):
    role: NotRequired[str | None]


def resolve_role(agent: str, declared: str | None, requested: str | None, roles: Container[str]) -> str:
    """Return the name of an agent's role. What the policy declares overrides what the agent's token requested."""
    return declared or requested or (agent if agent in roles else MEMBER)


class Role:
    def __init__(self, name: str, spec: RoleSpec) -> None:
        self.name = name
        self.orchestrator = spec.get("orchestrator", False)
        self.handoff = spec.get("handoff")
        self.scratch = spec.get("scratch", [])
        self.globs = {verb: spec["paths"][verb] for verb in VERBS}
        self.own_folders = [self.handoff, *self.scratch] if self.handoff else self.scratch

    @classmethod
    def granting(cls, name: str, *verbs: str) -> "Role":
        """Return a role that may do these things to every path, and nothing else."""
        return cls(name, {"paths": {verb: ["**"] if verb in verbs else [] for verb in VERBS}})

    @property
    def is_unrestricted(self) -> bool:
        return all(self.may_throughout(verb, "") for verb in CHANGES)

    def may(self, verb: str, path: str) -> bool:
        return self._owns(path) or selected(normalize(path), map(normalize, self.globs[verb]))

    def may_throughout(self, verb: str, folder: str) -> bool:
        """Return whether the role may do this to every path below the folder, whatever its name."""
        if self._owns(folder):
            return True
        for glob in map(normalize, reversed(self.globs[verb])):
            if glob.startswith("!"):
                if may_match_below(normalize(folder), glob[1:]):
                    return False
            elif matches(normalize(folder), glob):
                return True
        return False

    def may_create_below(self, folder: str) -> bool:
        return any(is_within(own, folder) or is_within(folder, own) for own in self.own_folders) or any(
            may_match_below(folder, glob) for glob in self.globs["create"] if not glob.startswith("!")
        )

    def summary(self, verb: str) -> str:
        """Describe the paths that the role may do this to, such as `src, tests except src/vendor`."""
        granted = [glob for glob in self.globs[verb] if not glob.startswith("!")]
        denied = [glob[1:] for glob in self.globs[verb] if glob.startswith("!")]
        listed = "everything" if "**" in granted else ", ".join([*granted, *self.own_folders]) or "nothing"
        return f"{listed} except {', '.join(denied)}" if denied else listed

    def _owns(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.own_folders)


class PermissionMatrix:
    """The `roles` and `agents` of an applied policy, in which every default is filled in."""

    def __init__(self, roles: Mapping[str, RoleSpec], agents: Mapping[str, AgentSpec]) -> None:
        self.has_roles = bool(roles)
        self.roles = {MEMBER: Role.granting(MEMBER, *VERBS)} | {name: Role(name, spec) for name, spec in roles.items()}
        self._declared_roles = {name: spec.get("role") for name, spec in agents.items()}

    def role_of(self, agent: str, requested: str | None = None) -> Role:
        """Return an agent's role. A role that was removed from the policy grants nothing."""
        name = resolve_role(agent, self._declared_roles.get(agent), requested, self.roles)
        return self.roles.get(name) or Role.granting(name)

    def declares_role_of(self, agent: str) -> bool:
        return bool(self._declared_roles.get(agent))

    def is_assigned(self, path: str) -> bool:
        """Return whether a path belongs to some role. A role that may change everything owns nothing in particular."""
        roles = (role for role in self.roles.values() if not role.is_unrestricted)
        return any(role.may(verb, path) for role in roles for verb in CHANGES)

    def who_may(self, verb: str, path: str) -> list[str]:
        return [agent for agent in self._declared_roles if self.role_of(agent).may(verb, path)]

    def orchestrators(self) -> list[str]:
        return [agent for agent in self._declared_roles if self.role_of(agent).orchestrator]
