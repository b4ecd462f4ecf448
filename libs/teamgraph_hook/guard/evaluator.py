"""Decides whether a role may do what a call would do, and if not, why and whom to ask."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.local.home import home_folder
from teamgraph_core.permissions.paths import is_within
from teamgraph_core.permissions.roles import Role
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.access import AccessRequest, Action, files_below, is_real_folder
from teamgraph_hook.guard.protected import Protected
from teamgraph_hook.guard.snapshot import Snapshot, states_rules
from teamgraph_hook.guard.worktrees import Worktrees, relative_to

if TYPE_CHECKING:
    from teamgraph_hook.guard.endpoints import Loan
    from teamgraph_hook.guard.scratch import Scratch

FetchLoans = Callable[[], list["Loan"]]
"""Asks the server for the caller's loans."""


class PolicyEvaluator:
    """Checks each path against the worktree that holds it. With `grants_scratch`, ignored files are writable too."""

    def __init__(self, snapshot: Snapshot, role: Role, loans: FetchLoans, *, grants_scratch: bool) -> None:
        self.worktrees = Worktrees(snapshot.root)
        self._snapshot = snapshot
        self._matrix = snapshot.matrix
        self._role = role
        self._loans = loans
        self._grants_scratch = grants_scratch
        self._protected: dict[str, Protected] = {}
        self._scratches: dict[str, Scratch] = {}

    def refusal(self, requests: Iterable[AccessRequest]) -> str:
        """Return the first denial reason, or an empty string."""
        return next((reason for request in requests for reason in self._refusals(request) if reason), "")

    def _refusals(self, request: AccessRequest) -> Iterator[str]:
        """Yield the result of each check, which is empty where it passes."""
        if request.action in ("administer", "apply", "override", "verify"):
            if self._is_for_people(request.action):
                yield f"`{request.path}` {request.reason or 'is for people, not agents. Ask a person.'}"
        elif request.action == "git":
            yield self._git_refusal(request)
        elif request.action != "commit":
            for target in request.targets():
                roots = self.worktrees.affected(target, recursive=request.scope != "file")
                for root in dict.fromkeys([*roots, self._snapshot.root]):
                    yield self._protected_refusal(request, target, root)
                for root in roots:
                    yield self._role_refusal(request, target, root)

    def _is_for_people(self, action: Action) -> bool:
        if action == "verify":
            return self._snapshot.has_rules
        return action == "override" or self._matrix.has_roles or (action == "apply" and self._has_rules())

    def _has_rules(self) -> bool:
        """An agent cannot edit the policy's file, but can check out a branch that has other rules or commands."""
        try:
            stated = (Checkout(root, None).policy() for root in self.worktrees.roots)
            return self._snapshot.has_rules or any(map(states_rules, stated))
        except Invalid:
            # `apply` reads encodings that the hook does not.
            return True

    def _git_refusal(self, request: AccessRequest) -> str:
        is_elsewhere = request.scope == "file" and not self.worktrees.holding(os.path.realpath(request.path))
        if self._role.orchestrator or self._role.is_unrestricted or is_elsewhere:
            return ""
        names = " or ".join(self._matrix.orchestrators()) or "a person"
        return f"The role {self._role.name} uses git only to look. Ask {names} to stage, commit or change branches."

    def _protected_refusal(self, request: AccessRequest, target: str, root: str) -> str:
        if request.action == "read":
            state = os.path.realpath(home_folder())
            is_secret = is_within(target, state) and not is_within(target, f"{state}/logs")
            return f"{target} is Teamgraph's own state, with tokens in it. No agent may read it." if is_secret else ""
        if root not in self._protected:
            self._protected[root] = Protected(self._snapshot, root)
        return self._protected[root].refusal(request, target)

    def _role_refusal(self, request: AccessRequest, target: str, root: str) -> str:
        path = relative_to(root, target)
        if request.action == "mkdir":
            is_allowed = os.path.isdir(target) or self._own_or_borrowed(lambda role: role.may_create_below(path))
            return "" if is_allowed or self._is_free_folder(root, path) else self._denial("create", path)
        verbs = _verbs(request, target)
        if request.scope == "somewhere" or (request.scope == "tree" and is_real_folder(target)):
            return self._folder_refusal(request, verbs, root, path)
        return self._file_refusal(verbs[0], root, path)

    def _folder_refusal(self, request: AccessRequest, verbs: list[str], root: str, folder: str) -> str:
        if self._own_or_borrowed(lambda role: all(role.may_throughout(verb, folder) for verb in verbs)):
            return ""
        verb, role, target = verbs[0], self._role, os.path.normpath(os.path.join(root, folder))
        files = files_below(target, skipping=self.worktrees.below(target)) if request.scope == "tree" else None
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
        if self._own_or_borrowed(lambda role: role.may(verb, path)):
            return ""
        if (scratch := self._scratch(verb, root)) and scratch.has(path):
            return ""
        if verb == "delete" and _is_empty_or_missing(os.path.join(root, path)) and self._is_free_folder(root, path):
            return ""
        return self._denial(verb, path)

    def _is_free_folder(self, root: str, path: str) -> bool:
        """Return whether anyone may make or remove an empty folder here. Git does not see one."""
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

    def _own_or_borrowed(self, allows: Callable[[Role], bool]) -> bool:
        return allows(self._role) or any(map(allows, self._borrowed_roles))

    def _denial(self, verb: str, path: str) -> str:
        role, owners = self._role, self._matrix.who_may(verb, path)
        advice = f"Ask {' or '.join(owners)} with message_send." if owners else "No agent may do this, so ask a person."
        if owners and role.orchestrator:
            advice += f" If {owners[0]} is offline, borrow its paths: `teamgraph team borrow {owners[0]} --reason WHY`."
        return f"The role {role.name} may not {verb} {path}. It may {verb}: {role.summary(verb)}. {advice}"

    @cached_property
    def _borrowed_roles(self) -> list[Role]:
        # Only the server knows whether a lender is still offline, so without it nothing is borrowed.
        try:
            loans = self._loans() if self._role.orchestrator else []
        except TeamgraphError:
            return []
        return [self._matrix.role_of(loan["lender"], loan["role"]) for loan in loans if "ended" not in loan]


def _is_empty_or_missing(target: str) -> bool:
    return not os.path.lexists(target) or (is_real_folder(target) and not os.listdir(target))


def _verbs(request: AccessRequest, target: str) -> list[str]:
    if request.action in ("read", "delete"):
        return [request.action]
    if request.scope == "somewhere":
        return ["modify", "create"] if request.action == "write" else ["modify"]
    return ["modify" if os.path.lexists(target) else "create"]
