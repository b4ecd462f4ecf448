"""The hook before a tool. The policy is checked from the snapshot and fails closed; the server's checks fail open."""

import contextlib
import os
import time
from functools import cached_property

from teamgraph_core.errors import TeamgraphError, Unavailable
from teamgraph_core.lean import TYPE_CHECKING, Any
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, FileUse, Reply, ToolCall
from teamgraph_hook.guard.judge import Judge, places
from teamgraph_hook.guard.matrix import MEMBER, Role, is_within
from teamgraph_hook.guard.protected import SANDBOX_SOCKET
from teamgraph_hook.guard.snapshot import Snapshot, known_caller, remember_caller
from teamgraph_hook.guard.touches import Touch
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
        self._root = _root(os.environ.get(adapter.folder_variable) or event.cwd)

    def reply(self) -> Reply:
        snapshot = self._snapshot()
        judge = Judge(snapshot, self._role(snapshot), lambda: self._call("loan_list")["loans"])
        if refusal := judge.refusal(self._touches) or self._sandbox_advice():
            return Reply(refusal=refusal)
        return self._ask_server() if self._changes else Reply()

    def _snapshot(self) -> Snapshot:
        known = Snapshot.load(self._root)
        if known and not (self._changes and known.age_s > _REFRESH_AFTER_S):
            return known
        problem = "none has been applied. A person must run `teamgraph apply`"
        try:
            project = self._call("project_get")
            if project.get("applied"):
                return Snapshot.save(self._session.checkout, project)
        except TeamgraphError as error:
            problem = f"this machine has no copy of it. {error.message.rstrip('.')}"
        if not known and _declares_roles(self._root):
            raise Unavailable(f"the policy in force is unknown, as {problem}")
        return known or Snapshot.without_roles(self._root)

    def _role(self, snapshot: Snapshot) -> Role:
        if not snapshot.matrix.has_roles:
            return snapshot.matrix.roles[MEMBER]
        caller = known_caller(self._root)
        if not caller and os.environ.get("TEAMGRAPH_TOKEN", "").strip():
            caller = self._call("whoami")
            remember_caller(self._root, caller)
        name = caller.get("name") or os.environ.get("TEAMGRAPH_AGENT", "").strip()
        return snapshot.matrix.role_of(name, caller.get("role"))

    def _sandbox_advice(self) -> str:
        """What the role may do but its sandbox cannot, which would otherwise end in a bare "read-only" error."""
        if not os.path.exists(SANDBOX_SOCKET):
            return ""
        # Gemini CLI's file tools write a new file beside the old one.
        replaces = self._adapter.name == "gemini" and bool(self._event.call and self._event.call.files)
        for touch in self._touches:
            if touch.deed == "git" and is_within(os.path.realpath(touch.path), self._root):
                return (
                    "Here .git is read-only. Stage and commit in one step with `teamgraph team commit -m MESSAGE "
                    "[PATH]...`. For pushes and branches, ask a person."
                )
            if touch.deed in ("write", "edit", "delete") and touch.reach != "somewhere":
                place = places(touch)[0]
                if is_within(place, self._root) and not _is_writable(place, replaces or touch.deed == "delete"):
                    return (
                        f"You may change {place}, but your sandbox has it read-only. Pipe its whole new content to "
                        "`teamgraph team put PATH`, or remove it with `teamgraph team put --delete PATH`."
                    )
        return ""

    def _ask_server(self) -> Reply:
        from teamgraph_hook.guard import server

        if not (questions := server.questions(self._root, self._touches)):
            return Reply()
        try:
            replies, failures = self._session.ask(**questions), self._session.failures
        except TeamgraphError as error:
            replies, failures = {}, [error]
        if refusal := server.objections(self._root, replies):
            return Reply(refusal=refusal)
        broken = server.warnings(self._root, replies)
        return Reply(broken and _warning(broken), notice=self._notice(failures[0]) if failures else "")

    def _notice(self, failure: TeamgraphError) -> str:
        from teamgraph_core.redaction import redact

        with contextlib.suppress(TeamgraphError, OSError):
            if not self._session.record.first_time("notices", ["unchecked"]):
                return ""
        return (
            "Teamgraph lets edits through without checking rules and reservations. Paths are still guarded. "
            f"{redact(failure.message)}"
        )

    def _call(self, operation: str) -> dict[str, Any]:
        return self._session.client.call(operation, timeout_s=self._session.time_left_s)

    @cached_property
    def _session(self) -> "Session":
        from teamgraph_hook.session import Session
        from teamgraph_hook.settings import deadline_s

        deadline = time.monotonic() + min(_MOST_PATIENCE_S, max(deadline_s(), _LEAST_PATIENCE_S))
        return Session(self._adapter, self._event._replace(cwd=self._root), deadline)


def _warning(broken_rules: str) -> str:
    from teamgraph_hook.context import Section, block

    return block([Section("This change goes against a rule of the team:", [broken_rules])])


def _root(start: str) -> str:
    """The session's checkout. A command can be given any working folder, so the hook's own counts too."""
    lineages = [_lineage(folder) for folder in (start, os.getcwd())]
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


def _declares_roles(root: str) -> bool:
    from teamgraph_core.checkout import Checkout

    return bool(Checkout(root, None).policy().get("roles"))


def _is_writable(place: str, needs_its_folder: bool) -> bool:
    place = os.path.dirname(place) if needs_its_folder else place
    while not os.path.exists(place):
        place = os.path.dirname(place)
    return not os.statvfs(place).f_flag & os.ST_RDONLY
