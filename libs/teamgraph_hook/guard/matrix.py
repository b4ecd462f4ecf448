"""The permission matrix: what each role may do to which paths. Paths are relative, and the root is the empty one."""

import sys
from typing import Any

from teamgraph_core.paths import matches, may_match_below, nfc, selected

MEMBER = "member"
CHANGES = ("create", "modify", "delete")
VERBS = ("read", *CHANGES)

_IGNORES_CASE = sys.platform == "darwin"


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder, or lies below it."""
    return not folder or spelling(f"{path}/").startswith(spelling(folder.rstrip("/") + "/"))


class Role:
    def __init__(self, name: str, stated: dict[str, Any]) -> None:
        self.name = name
        self.orchestrator = bool(stated.get("orchestrator"))
        self.handoff: str | None = stated.get("handoff")
        self.scratch: list[str] = stated.get("scratch", [])
        self.globs: dict[str, list[str]] = {verb: stated["paths"][verb] for verb in VERBS}
        self.own_folders = [*filter(None, [self.handoff]), *self.scratch]

    @property
    def is_unrestricted(self) -> bool:
        return all(self.may_throughout(verb, "") for verb in CHANGES)

    def may(self, verb: str, path: str) -> bool:
        return self._owns(path) or selected(spelling(path), map(spelling, self.globs[verb]))

    def may_throughout(self, verb: str, folder: str) -> bool:
        """Whether it may do this to any path below the folder, whatever its name."""
        if self._owns(folder):
            return True
        for glob in map(spelling, reversed(self.globs[verb])):
            if glob.startswith("!"):
                if may_match_below(spelling(folder), glob[1:]):
                    return False
            elif matches(spelling(folder), glob):
                return True
        return False

    def may_create_below(self, folder: str) -> bool:
        return any(is_within(own, folder) or is_within(folder, own) for own in self.own_folders) or any(
            may_match_below(folder, glob) for glob in self.globs["create"] if not glob.startswith("!")
        )

    def summary(self, verb: str) -> str:
        granted = [glob for glob in self.globs[verb] if not glob.startswith("!")]
        denied = [glob[1:] for glob in self.globs[verb] if glob.startswith("!")]
        listed = "everything" if "**" in granted else ", ".join([*granted, *self.own_folders]) or "nothing"
        return f"{listed} except {', '.join(denied)}" if denied else listed

    def _owns(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.own_folders)


class Matrix:
    """Made from the `roles` and `agents` of an applied policy, with every default filled in."""

    def __init__(self, policy: dict[str, Any]) -> None:
        self.has_roles = bool(policy["roles"])
        stated = {MEMBER: {"paths": {verb: ["**"] for verb in VERBS}}, **policy["roles"]}
        self.roles = {name: Role(name, role) for name, role in stated.items()}
        self._agents: dict[str, dict[str, Any]] = policy["agents"]

    def role_of(self, agent: str, requested: str | None = None) -> Role:
        """As the server decides it. A role that the policy no longer has grants nothing."""
        name = self._agents.get(agent, {}).get("role") or requested or (agent if agent in self.roles else MEMBER)
        return self.roles.get(name) or Role(name, {"paths": {verb: [] for verb in VERBS}})

    def declares_role_of(self, agent: str) -> bool:
        return bool(self._agents.get(agent, {}).get("role"))

    def is_assigned(self, path: str) -> bool:
        """Tell whether a path is some role's own. A role that may change everything owns nothing in particular."""
        roles = (role for role in self.roles.values() if not role.is_unrestricted)
        return any(role.may(verb, path) for role in roles for verb in CHANGES)

    def who_may(self, verb: str, path: str) -> list[str]:
        return [agent for agent in self._agents if self.role_of(agent).may(verb, path)]

    def orchestrators(self) -> list[str]:
        return [agent for agent in self._agents if self.role_of(agent).orchestrator]


def spelling(path: str) -> str:
    """Return the form in which paths are compared."""
    return nfc(path).casefold() if _IGNORES_CASE else nfc(path)
