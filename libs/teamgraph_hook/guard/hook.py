"""The hook before a tool. The policy is checked from the snapshot and fails closed; the server's checks fail open."""

import contextlib
import os
import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from teamgraph_core.errors import TeamgraphError, Unavailable
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, FileUse, Payload, Reply, ToolCall
from teamgraph_hook.guard.disk import full_disk_notice
from teamgraph_hook.guard.judge import Judge, places
from teamgraph_hook.guard.matrix import MEMBER, Role
from teamgraph_hook.guard.protected import SANDBOX_SOCKET
from teamgraph_hook.guard.snapshot import Snapshot, known_caller, remember_caller
from teamgraph_hook.guard.touches import Touch
from teamgraph_hook.guard.worktrees import Worktrees
from teamgraph_hook.patches import absolute

if TYPE_CHECKING:
    from teamgraph_hook.session import Session

_REFRESH_AFTER_S = 60
_LEAST_PATIENCE_S, _MOST_PATIENCE_S = 2.0, 8.0
_PATH_ARGUMENTS = ("file_path", "path", "paths", "target_file", "notebook_path", "source", "destination")
_CHANGING_WORDS = {"write", "edit", "create", "delete", "remove", "move", "rename", "replace", "append", "patch"}


def guard(adapter: Adapter, event: Event) -> Reply:
    """Raises if the policy cannot be checked, which the caller must take as a denial."""
    assert event.call is not None
    touches = touches_of(event.call)
    return _Check(adapter, event, touches).reply() if touches else Reply()


def touches_of(call: ToolCall) -> list[Touch]:
    if call.command is not None:
        from teamgraph_hook.guard.shell.reader import read_command

        return read_command(call.command, call.cwd)
    return list(map(_touch, call.files)) or _of_unknown_tool(call)


def _touch(use: FileUse) -> Touch:
    if use.action == "search":
        return Touch("read", _before_wildcards(use.path), "tree")
    return Touch(use.action, use.path, "tree" if use.action == "delete" else "file", use.new_text, use.old_text)


def _before_wildcards(path: str) -> str:
    while not os.path.lexists(path) and any(wildcard in path for wildcard in "*?[{"):
        path = os.path.dirname(path)
    return path


def _of_unknown_tool(call: ToolCall) -> list[Touch]:
    """Another server's file tool, or one that a client has gained, is known by its name and its arguments' names."""
    if call.tool.startswith(("mcp__teamgraph__", "mcp_teamgraph_")):
        return []
    spaced = "".join(f" {letter}" if letter.isupper() else letter for letter in call.tool)
    words = set(spaced.lower().replace("_", " ").replace("-", " ").replace(":", " ").split())
    given = [value for name in _PATH_ARGUMENTS if (value := call.arguments.get(name))]
    paths = [path for value in given for path in (value if isinstance(value, list) else [value])]
    named = [absolute(path, call.cwd) for path in paths if isinstance(path, str)]
    if words & {"delete", "remove"}:
        return [Touch("delete", path, "tree") for path in named]
    if words & _CHANGING_WORDS:
        return [Touch("write", path, "tree") for path in named]
    return [Touch("read", path) for path in named if os.path.isfile(path)]


class _Check:
    def __init__(self, adapter: Adapter, event: Event, touches: list[Touch]) -> None:
        self._adapter = adapter
        self._event = event
        self._touches = touches
        self._changes = any(touch.changes_files for touch in touches)
        self._root = _root(os.environ.get(adapter.folder_variable) or event.cwd, event.cwd)
        self._worktrees = Worktrees(self._root)
        self._full_disk = ""

    def reply(self) -> Reply:
        try:
            snapshot = self._snapshot()
            role = self._role(snapshot)
        except TeamgraphError as error:
            return self._without_policy(error)
        if refusal := self._refusal(snapshot, role) or self._sandbox_advice():
            return Reply(refusal=refusal, notice=self._full_disk)
        reply = self._ask_server() if self._changes else Reply()
        return reply if self._full_disk in reply.notice else reply._replace(notice=self._full_disk)

    def _refusal(self, snapshot: Snapshot, role: Role) -> str:
        # The sandbox keeps ignored files read-only, since they may be run outside it.
        grants_scratch = not os.path.exists(SANDBOX_SOCKET)
        judge = Judge(snapshot, role, lambda: self._call("loan_list")["loans"], grants_scratch=grants_scratch)
        return judge.refusal(self._touches)

    def _without_policy(self, error: TeamgraphError) -> Reply:
        """Fail closed, except that on a full disk an agent may delete what any role could."""
        if not (full_disk := self._full_disk or full_disk_notice()):
            raise error
        grants = {"read": ["**"], "create": [], "modify": [], "delete": []}
        snapshot = Snapshot.without_roles(self._root)
        only_deletes = all(touch.deed == "delete" for touch in self._touches)
        if only_deletes and not self._refusal(snapshot, Role("unknown", {"paths": grants})):
            return Reply(notice=full_disk)
        return Reply(
            refusal=f"{full_disk} Until then, you may only delete ignored files and those outside the project."
        )

    def _snapshot(self) -> Snapshot:
        # The policy is the project's, so a new worktree can use the copy of another.
        known = Snapshot.load(self._root) or next(filter(None, map(Snapshot.load, self._worktrees.roots)), None)
        if known and not (self._changes and known.age_s > _REFRESH_AFTER_S):
            return known
        problem = "none has been applied. A person must run `teamgraph apply`"
        try:
            project = self._call("project_get")
            if project.get("applied"):
                snapshot = Snapshot.of(self._session.checkout, project["policy"])
                with contextlib.suppress(Unavailable), self._storing():
                    snapshot.keep()
                return snapshot
        except TeamgraphError as error:
            problem = f"this machine has no copy of it. {error.message.rstrip('.')}"
        if not known and _declares_roles(self._worktrees):
            raise Unavailable(f"the policy in force is unknown, as {problem}")
        return known or Snapshot.without_roles(self._root)

    def _role(self, snapshot: Snapshot) -> Role:
        """Find the role that the server gives this agent. Unless the policy declares it, that depends on the token."""
        matrix = snapshot.matrix
        if not matrix.has_roles:
            return matrix.roles[MEMBER]
        known = known_caller(self._root) or known_caller(snapshot.root)
        name = known.get("name") or os.environ.get("TEAMGRAPH_AGENT", "").strip()
        is_unknown_token = not known and bool(os.environ.get("TEAMGRAPH_TOKEN", "").strip())
        is_current = known.get("default_role") == matrix.role_of(name).name
        if not is_unknown_token and (not name or is_current or matrix.declares_role_of(name)):
            return matrix.role_of(name, known.get("role"))
        try:
            caller = self._call("whoami")
        except TeamgraphError:
            if is_unknown_token:
                raise
            # A role that was only the default at the time follows the policy.
            was_default = known.get("role") == known.get("default_role", MEMBER)
            return matrix.role_of(name, None if was_default else known.get("role"))
        with contextlib.suppress(Unavailable), self._storing():
            remember_caller(snapshot, caller)
        return matrix.role_of(caller["name"], caller["role"])

    def _sandbox_advice(self) -> str:
        """What the role may do but its sandbox cannot, which would otherwise end in a bare "read-only" error."""
        if not os.path.exists(SANDBOX_SOCKET):
            return ""
        # Gemini CLI's file tools write a new file beside the old one.
        replaces = self._adapter.name == "gemini" and bool(self._event.call and self._event.call.files)
        for touch in self._touches:
            if touch.deed == "git" and self._worktrees.holding(os.path.realpath(touch.path)):
                return (
                    "Here .git is read-only. Stage and commit in one step with `teamgraph team commit -m MESSAGE "
                    "[PATH]...`. For pushes and branches, ask a person."
                )
            if touch.deed in ("write", "edit", "delete") and touch.reach != "somewhere":
                place = places(touch)[0]
                is_here = self._worktrees.holding(place) == self._root
                if is_here and not _is_writable(place, replaces or touch.deed == "delete"):
                    return (
                        f"You may change {place}, but your sandbox has it read-only. Pipe its whole new content to "
                        "`teamgraph team put PATH`, or remove it with `teamgraph team put --delete PATH`."
                    )
        return ""

    def _ask_server(self) -> Reply:
        from teamgraph_hook.guard import server

        failures: list[TeamgraphError] = []

        def ask(questions: dict[str, Payload]) -> dict[str, Payload]:
            try:
                with self._storing():
                    replies = self._session.ask(**questions)
            except TeamgraphError as error:
                failures.append(error)
                return {}
            failures.extend(self._session.failures)
            return replies

        refusal, broken = server.check(self._worktrees, self._touches, ask)
        if refusal:
            return Reply(refusal=refusal)
        return Reply(broken and _warning(broken), notice=self._notice(failures[0]) if failures else "")

    def _notice(self, failure: TeamgraphError) -> str:
        from teamgraph_core.redaction import redact

        with contextlib.suppress(TeamgraphError, OSError):
            if not self._session.record.first_time("notices", ["unchecked"]):
                return ""
        return (
            "Teamgraph lets edits through without checking rules and reservations. Paths are still guarded. "
            f"{self._full_disk or full_disk_notice() or redact(failure.message)}"
        )

    def _call(self, operation: str) -> dict[str, Any]:
        with self._storing():
            return self._session.client.call(operation, timeout_s=self._session.time_left_s)

    @contextlib.contextmanager
    def _storing(self) -> Iterator[None]:
        """Raise Unavailable if the disk is full. Even a call may store something, such as a new token."""
        try:
            yield
        except OSError as error:
            if not (notice := full_disk_notice(error)):
                raise
            self._full_disk = notice
            raise Unavailable(notice) from error

    @cached_property
    def _session(self) -> "Session":
        from teamgraph_hook.session import Session
        from teamgraph_hook.settings import deadline_s

        deadline = time.monotonic() + min(_MOST_PATIENCE_S, max(deadline_s(), _LEAST_PATIENCE_S))
        return Session(self._adapter, self._event._replace(cwd=self._root), deadline)


def _warning(broken_rules: str) -> str:
    from teamgraph_hook.context import Section, block

    return block([Section("This change goes against a rule of the team:", [broken_rules])])


def _root(*starts: str) -> str:
    """The session's checkout. A command can be given any working folder, so the hook's own counts too."""
    lineages = [_lineage(folder) for folder in dict.fromkeys((*starts, os.getcwd()))]
    for markers in ((".git", "teamgraph.toml"), ("teamgraph.toml",), (".git",)):
        for folder in (folder for lineage in lineages for folder in lineage):
            if all(os.path.exists(os.path.join(folder, marker)) for marker in markers):
                return folder
    return lineages[0][0]


def _lineage(folder: str) -> list[str]:
    """The folder and its parents, up to the top of its repository."""
    folders = [os.path.realpath(folder)]
    while not os.path.exists(f"{folders[-1]}/.git") and (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _declares_roles(worktrees: Worktrees) -> bool:
    from teamgraph_core.workspace.checkout import Checkout

    return any(Checkout(root, None).policy().get("roles") for root in worktrees.roots)


def _is_writable(place: str, needs_its_folder: bool) -> bool:
    place = os.path.dirname(place) if needs_its_folder else place
    while not os.path.exists(place):
        place = os.path.dirname(place)
    return not os.statvfs(place).f_flag & os.ST_RDONLY
