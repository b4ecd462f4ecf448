"""Whether a role may do what a call would do, and if not, why and whom to ask."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.home import home_folder
from teamgraph_core.lean import Any
from teamgraph_hook.guard.matrix import Role, is_within
from teamgraph_hook.guard.protected import link_itself, protected_paths
from teamgraph_hook.guard.snapshot import Snapshot
from teamgraph_hook.guard.touches import Touch, files_below

Loans = Callable[[], list[dict[str, Any]]]
"""Asks the server for the caller's loans."""


class Judge:
    def __init__(self, snapshot: Snapshot, role: Role, loans: Loans) -> None:
        self._snapshot = snapshot
        self._matrix = snapshot.matrix
        self._root = snapshot.root
        self._role = role
        self._loans = loans

    def refusal(self, touches: Iterable[Touch]) -> str:
        """Why the first of them that is not allowed is not. Empty if all are."""
        return next(filter(None, map(self._refusal, touches)), "")

    def _refusal(self, touch: Touch) -> str:
        if touch.deed in ("administer", "overrule"):
            is_allowed = touch.deed == "administer" and not self._matrix.has_roles
            return "" if is_allowed else f"`{touch.path}` is for people, not agents. Ask a person."
        if touch.deed == "git":
            return self._git_refusal(touch)
        for place in places(touch):
            if refusal := self._protection(touch, place) or self._by_matrix(touch, place):
                return refusal
        return ""

    def _git_refusal(self, touch: Touch) -> str:
        is_elsewhere = touch.reach == "file" and not is_within(os.path.realpath(touch.path), self._root)
        if self._role.orchestrator or self._role.is_unrestricted or is_elsewhere:
            return ""
        ask = " or ".join(self._matrix.orchestrators()) or "a person"
        return f"The role {self._role.name} uses git only to look. Ask {ask} to stage, commit or change branches."

    def _protection(self, touch: Touch, place: str) -> str:
        if touch.deed == "read":
            state = os.path.realpath(home_folder())
            is_secret = is_within(place, state) and not is_within(place, f"{state}/logs")
            return f"{place} is Teamgraph's own state, with tokens in it. No agent may read it." if is_secret else ""
        for path, what in self._protected.items():
            reaches_it = touch.reach == "tree" and is_within(path, place) and os.path.lexists(path)
            # Putting a link or unknown files in the place of `.claude` would replace what is in it.
            is_its_folder = place == os.path.dirname(path) and os.path.basename(place).startswith(".")
            if (
                is_within(place, path)
                or reaches_it
                or (is_its_folder and touch.deed == "write" and place != self._root)
            ):
                return f"{self._shown(path)} holds {what}, which no agent may change. Ask a person."
        return ""

    def _by_matrix(self, touch: Touch, place: str) -> str:
        encloses_root = touch.reach != "file" and is_within(self._root, place)
        if not (encloses_root or is_within(place, self._root)):
            return ""
        path = "" if encloses_root else place[len(self._root) + 1 :]
        if touch.deed == "mkdir":
            is_allowed = os.path.isdir(place) or self._any_role(lambda role: role.may_create_below(path))
            return "" if is_allowed else self._denial("create", path)
        verbs = _verbs(touch, place)
        if touch.reach == "somewhere" or (touch.reach == "tree" and os.path.isdir(place) and not os.path.islink(place)):
            return self._folder_refusal(touch, verbs, path)
        return self._file_refusal(verbs[0], path)

    def _folder_refusal(self, touch: Touch, verbs: list[str], folder: str) -> str:
        if self._any_role(lambda role: all(role.may_throughout(verb, folder) for verb in verbs)):
            return ""
        files = files_below(os.path.join(self._root, folder)) if touch.reach == "tree" else None
        if files is None:
            verb, role = verbs[0], self._role
            return (
                f"It cannot be told which files this would {verb} in {folder or 'the repository'}, and the role "
                f"{role.name} may {verb}: {role.summary(verb)}. Name the files, or a narrower folder."
            )
        paths = [os.path.join(folder, file) for file in files] or [folder]
        return next(filter(None, (self._file_refusal(verbs[0], path) for path in paths)), "")

    def _file_refusal(self, verb: str, path: str) -> str:
        return "" if self._any_role(lambda role: role.may(verb, path)) else self._denial(verb, path)

    def _any_role(self, allows: Callable[[Role], bool]) -> bool:
        return allows(self._role) or any(map(allows, self._borrowed))

    def _denial(self, verb: str, path: str) -> str:
        role, owners = self._role, self._matrix.who_may(verb, path)
        advice = f"Ask {' or '.join(owners)} with message_send." if owners else "No agent may do this, so ask a person."
        if owners and role.orchestrator:
            advice += f" If {owners[0]} is offline, borrow its paths: `teamgraph team borrow {owners[0]} --reason WHY`."
        return f"The role {role.name} may not {verb} {path}. It may {verb}: {role.summary(verb)}. {advice}"

    def _shown(self, path: str) -> str:
        return path.removeprefix(f"{self._root}/")

    @cached_property
    def _protected(self) -> dict[str, str]:
        return protected_paths(self._snapshot)

    @cached_property
    def _borrowed(self) -> list[Role]:
        """Only the server knows whether a lender is still offline, so without it nothing is borrowed."""
        try:
            loans = self._loans() if self._role.orchestrator else []
        except TeamgraphError:
            return []
        return [self._matrix.role_of(loan["lender"], loan["role"]) for loan in loans if "ended" not in loan]


def places(touch: Touch) -> list[str]:
    """What would really be touched. Some tools write through a link and others replace it, so both count."""
    if touch.deed == "delete":
        return [link_itself(touch.path)]
    real = os.path.realpath(touch.path)
    return [real] if touch.deed == "read" else list(dict.fromkeys([real, link_itself(touch.path)]))


def _verbs(touch: Touch, place: str) -> list[str]:
    if touch.deed in ("read", "delete"):
        return [touch.deed]
    if touch.reach == "somewhere":
        return ["modify", "create"] if touch.deed == "write" else ["modify"]
    return ["modify" if os.path.lexists(place) else "create"]
