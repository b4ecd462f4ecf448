"""The hook before a tool. The policy is checked from the snapshot and fails closed; the server's checks fail open.

Reading a file is decided without the server, so whatever calls it is imported late.
"""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from teamgraph_core.errors import TeamgraphError, Unavailable
from teamgraph_core.permissions.roles import MEMBER, Role
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout, ancestors
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Reply
from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.disk import full_disk_notice
from teamgraph_hook.guard.evaluator import PolicyEvaluator
from teamgraph_hook.guard.sandbox import in_sandbox
from teamgraph_hook.guard.snapshot import TOKEN_MARK, Snapshot, current_credential, load_caller, remember_caller
from teamgraph_hook.guard.tool_calls import access_requests
from teamgraph_hook.guard.worktrees import Worktrees

if TYPE_CHECKING:
    from teamgraph_hook.guard.connection import Connection
    from teamgraph_hook.guard.endpoints import Loan, OpenRun

_REFRESH_AFTER_S = 60


def guard(adapter: Adapter, event: Event) -> Reply:
    """Check a tool call. Raises if the policy cannot be checked, which the caller must take as a denial."""
    assert event.call is not None
    requests = access_requests(event.call)
    return _Check(adapter, event, requests).reply() if requests or event.call.command else Reply()


class _Check:
    def __init__(self, adapter: Adapter, event: Event, requests: list[AccessRequest]) -> None:
        self._adapter = adapter
        self._event = event
        self._requests = requests
        self._root = _find_root(os.environ.get(adapter.folder_variable) or event.cwd, event.cwd)
        self._worktrees = Worktrees(self._root)
        self._assigned: dict[str, int] = {}
        """The runs' worktrees that the agent has to keep to."""
        self._full_disk = ""
        """The notice for a full disk, once a write has failed on it."""

    def reply(self) -> Reply:
        if not self._requests:
            return self._check_on_server()
        try:
            snapshot = self._snapshot()
            role = self._role(snapshot)
        except TeamgraphError as error:
            return self._without_policy(error)
        if refusal := self._refusal(snapshot, role) or self._workplace_refusal() or self._sandbox_advice(role):
            return Reply(refusal=refusal, notice=self._full_disk)
        reply = self._check_on_server()
        if self._full_disk and self._full_disk not in reply.notice:
            return reply._replace(notice=self._full_disk)
        return reply

    def _refusal(self, snapshot: Snapshot, role: Role) -> str:
        def loans() -> list["Loan"]:
            with self._detecting_full_disk():
                return self._server.loans()

        return PolicyEvaluator(snapshot, role, loans, grants_scratch=True).refusal(self._requests)

    def _without_policy(self, error: TeamgraphError) -> Reply:
        """Fail closed, except that on a full disk an agent may delete what any role could."""
        if not (full_disk := self._full_disk or full_disk_notice()):
            raise error
        only_deletes = all(request.action == "delete" for request in self._requests)
        if only_deletes and not self._refusal(Snapshot.without_roles(self._root), Role.granting("unknown", "read")):
            return Reply(notice=full_disk)
        return Reply(
            refusal=f"{full_disk} Until then, you may only delete ignored files and those outside the project."
        )

    def _snapshot(self) -> Snapshot:
        # The policy is the project's, so a new worktree can use the copy of another.
        saved = Snapshot.load(self._root) or next(filter(None, map(Snapshot.load, self._worktrees.roots)), None)
        changes_files = any(request.changes_files for request in self._requests)
        if saved and not (changes_files and saved.age_s > _REFRESH_AFTER_S):
            return saved
        problem = "none has been applied. A person must run `teamgraph apply`"
        try:
            with self._detecting_full_disk():
                project = self._server.project()
            if project.get("applied"):
                snapshot = Snapshot.of(self._server.session.checkout, project["policy"])
                with contextlib.suppress(Unavailable), self._detecting_full_disk():
                    snapshot.write()
                return snapshot
        except TeamgraphError as error:
            problem = f"this machine has no copy of it. {error.message.rstrip('.')}"
        if not saved and any(Checkout(root, None).policy().get("roles") for root in self._worktrees.roots):
            raise Unavailable(f"the policy in force is unknown, as {problem}")
        return saved or Snapshot.without_roles(self._root)

    def _role(self, snapshot: Snapshot) -> Role:
        """Find the role that the server gives this agent. Unless the policy declares it, that depends on the token."""
        matrix = snapshot.matrix
        if not matrix.has_roles:
            return matrix.roles[MEMBER]
        credential = current_credential()
        saved = load_caller(self._root, credential) or load_caller(snapshot.root, credential)
        name = saved.get("name") or credential
        is_unknown_token = not saved and credential.startswith(TOKEN_MARK)
        is_current = saved.get("default_role") == matrix.role_of(name).name
        if not is_unknown_token and (not name or is_current or matrix.declares_role_of(name)):
            return matrix.role_of(name, saved.get("role"))
        try:
            with self._detecting_full_disk():
                caller = self._server.caller()
        except TeamgraphError:
            if is_unknown_token:
                raise
            # A role that was only the default at the time follows the policy.
            was_default = saved.get("role") == saved.get("default_role", MEMBER)
            return matrix.role_of(name, None if was_default else saved.get("role"))
        with contextlib.suppress(Unavailable), self._detecting_full_disk():
            remember_caller(snapshot, caller)
        return matrix.role_of(caller["name"], caller["role"])

    def _workplace_refusal(self) -> str:
        """Deny a change outside the worktree of the run that the agent works on. Without the server, less is known."""
        if not (changed := self._worktrees.changes(self._requests)) or len(self._worktrees.roots) == 1:
            return ""
        # Late, because most repositories have one working tree.
        from teamgraph_hook.guard.workplace import assigned_trees, workplace_refusal

        def asked_runs() -> list["OpenRun"]:
            with contextlib.suppress(TeamgraphError, OSError):
                return self._server.asked_runs()
            return []

        self._assigned = assigned_trees(self._worktrees, asked_runs)
        return workplace_refusal(changed, self._assigned)

    def _sandbox_advice(self, role: Role) -> str:
        if not in_sandbox():
            return ""
        from teamgraph_hook.guard.sandbox_advice import sandbox_advice  # Late, because only a team needs it.

        # Gemini CLI's file tools write a new file beside the old one.
        replaces_files = self._adapter.name == "gemini" and bool(self._event.call and self._event.call.files)
        advice = (
            sandbox_advice(request, self._worktrees, role, self._assigned, replaces_files=replaces_files)
            for request in self._requests
        )
        return next(filter(None, advice), "")

    def _check_on_server(self) -> Reply:
        assert self._event.call is not None
        changes = [each for by_root in self._worktrees.changes(self._requests).values() for _, each in by_root]
        if not changes and not self._event.call.command:
            return Reply()
        names_files = any(each.scope != "somewhere" for each in changes)
        try:
            with self._detecting_full_disk():
                return self._server.check(self._worktrees, self._requests, names_files=names_files)
        except TeamgraphError as error:
            return Reply(notice=self._server.unchecked_notice(error) if names_files else "")
        except OSError:
            # A home that cannot be written must not stop an agent from looking around.
            if names_files:
                raise
            return Reply()

    @contextlib.contextmanager
    def _detecting_full_disk(self) -> Iterator[None]:
        """Raise Unavailable if the disk is full. Even a call may store something, such as a new token."""
        try:
            yield
        except OSError as error:
            if not (notice := full_disk_notice(error)):
                raise
            self._full_disk = notice
            raise Unavailable(notice) from error

    @cached_property
    def _server(self) -> "Connection":
        from teamgraph_hook.guard.connection import Connection

        return Connection(self._adapter, self._event._replace(cwd=self._root))


def _find_root(*starts: str) -> str:
    """Return the session's checkout. A command can be given any working folder, so the hook's own counts too."""
    chains = [_up_to_repository(folder) for folder in dict.fromkeys((*starts, os.getcwd()))]
    for markers in ((".git", POLICY_FILE), (POLICY_FILE,), (".git",)):
        for folder in (folder for chain in chains for folder in chain):
            if all(os.path.exists(os.path.join(folder, marker)) for marker in markers):
                return folder
    return chains[0][0]


def _up_to_repository(folder: str) -> list[str]:
    """Return the folder and its parents, up to the top of its repository."""
    folders = []
    for each in ancestors(folder):
        folders.append(each)
        if os.path.exists(f"{each}/.git"):
            break
    return folders
