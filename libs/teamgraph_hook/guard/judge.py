"""Whether a role may do what a call would do, and if not, why and whom to ask."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.home import home_folder
from teamgraph_hook.guard.matrix import Role, is_within
from teamgraph_hook.guard.protected import Protected, link_itself
from teamgraph_hook.guard.snapshot import Snapshot
from teamgraph_hook.guard.touches import Touch, files_below
from teamgraph_hook.guard.worktrees import Worktrees, relative_to

if TYPE_CHECKING:
    from teamgraph_hook.guard.scratch import Scratch

Loans = Callable[[], list[dict[str, Any]]]
"""Asks the server for the caller's loans."""


class Judge:
    """Judges each path by the working tree that holds it. With `grants_scratch`, what git ignores is open too."""

    def __init__(self, snapshot: Snapshot, role: Role, loans: Loans, *, grants_scratch: bool) -> None:
        self.worktrees = Worktrees(snapshot.root)
        self._snapshot = snapshot
        self._matrix = snapshot.matrix
        self._role = role
        self._loans = loans
        self._grants_scratch = grants_scratch
        self._protected: dict[str, Protected] = {}
        self._scratches: dict[str, Scratch] = {}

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
            holder = self.worktrees.holding(place)
            roots = [*filter(None, [holder]), *(self.worktrees.below(place) if touch.reach != "file" else [])]
            refusals = chain(
                (self._protection(touch, place, root) for root in dict.fromkeys([*roots, self._snapshot.root])),
                (self._by_matrix(touch, place, root) for root in roots),
            )
            if refusal := next(filter(None, refusals), ""):
                return refusal
        return ""

    def _git_refusal(self, touch: Touch) -> str:
        is_elsewhere = touch.reach == "file" and not self.worktrees.holding(os.path.realpath(touch.path))
        if self._role.orchestrator or self._role.is_unrestricted or is_elsewhere:
            return ""
        ask = " or ".join(self._matrix.orchestrators()) or "a person"
        return f"The role {self._role.name} uses git only to look. Ask {ask} to stage, commit or change branches."

    def _protection(self, touch: Touch, place: str, root: str) -> str:
        if touch.deed == "read":
            state = os.path.realpath(home_folder())
            is_secret = is_within(place, state) and not is_within(place, f"{state}/logs")
            return f"{place} is Teamgraph's own state, with tokens in it. No agent may read it." if is_secret else ""
        if root not in self._protected:
            self._protected[root] = Protected(self._snapshot, root)
        return self._protected[root].refusal(touch, place)

    def _by_matrix(self, touch: Touch, place: str, root: str) -> str:
        path = relative_to(root, place)
        if touch.deed == "mkdir":
            is_allowed = os.path.isdir(place) or self._any_role(lambda role: role.may_create_below(path))
            return "" if is_allowed or self._is_free_folder(root, path) else self._denial("create", path)
        verbs = _verbs(touch, place)
        if touch.reach == "somewhere" or (touch.reach == "tree" and os.path.isdir(place) and not os.path.islink(place)):
            return self._folder_refusal(touch, verbs, root, path)
        return self._file_refusal(verbs[0], root, path)

    def _folder_refusal(self, touch: Touch, verbs: list[str], root: str, folder: str) -> str:
        if self._any_role(lambda role: all(role.may_throughout(verb, folder) for verb in verbs)):
            return ""
        verb, role, place = verbs[0], self._role, os.path.normpath(os.path.join(root, folder))
        files = files_below(place, skipping=self.worktrees.below(place)) if touch.reach == "tree" else None
        if files is not None:
            paths = [os.path.join(folder, file) for file in files] or [folder]
            return next(filter(None, (self._file_refusal(verb, root, path) for path in paths)), "")
        scratch = self._scratch(verb, root)
        if scratch and scratch.has_all_in(folder) and ("create" not in verbs or scratch.has_new_folder(folder)):
            return ""
        return (
            f"It cannot be told which files this would {verb} in {folder or 'the repository'}, and the role "
            f"{role.name} may {verb}: {role.summary(verb)}. Name the files, or a narrower folder."
        )

    def _file_refusal(self, verb: str, root: str, path: str) -> str:
        if self._any_role(lambda role: role.may(verb, path)):
            return ""
        if (scratch := self._scratch(verb, root)) and scratch.has(path):
            return ""
        if verb == "delete" and _holds_nothing(os.path.join(root, path)) and self._is_free_folder(root, path):
            return ""
        return self._denial(verb, path)

    def _is_free_folder(self, root: str, path: str) -> bool:
        """Tell whether anyone may make or remove an empty folder here. Git does not see one."""
        if not self._grants_scratch or is_within(path, ".git"):
            return False
        scratch = self._scratch("create", root)
        return not self._matrix.is_assigned(path) or bool(scratch and scratch.has_new_folder(path))

    def _scratch(self, verb: str, root: str) -> "Scratch | None":
        if verb == "read" or not self._grants_scratch:
            return None
        from teamgraph_hook.guard.scratch import Scratch  # Late, because a role's own paths need none of it.

        if root not in self._scratches:
            self._scratches[root] = Scratch(root, self._matrix, self._role)
        return self._scratches[root]

    def _any_role(self, allows: Callable[[Role], bool]) -> bool:
        return allows(self._role) or any(map(allows, self._borrowed))

    def _denial(self, verb: str, path: str) -> str:
        role, owners = self._role, self._matrix.who_may(verb, path)
        advice = f"Ask {' or '.join(owners)} with message_send." if owners else "No agent may do this, so ask a person."
        if owners and role.orchestrator:
            advice += f" If {owners[0]} is offline, borrow its paths: `teamgraph team borrow {owners[0]} --reason WHY`."
        return f"The role {role.name} may not {verb} {path}. It may {verb}: {role.summary(verb)}. {advice}"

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


def _holds_nothing(place: str) -> bool:
    return not os.path.lexists(place) or (os.path.isdir(place) and not os.path.islink(place) and not os.listdir(place))


def _verbs(touch: Touch, place: str) -> list[str]:
    if touch.deed in ("read", "delete"):
        return [touch.deed]
    if touch.reach == "somewhere":
        return ["modify", "create"] if touch.deed == "write" else ["modify"]
    return ["modify" if os.path.lexists(place) else "create"]
