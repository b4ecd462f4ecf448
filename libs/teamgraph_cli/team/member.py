"""One agent of the team as the machine outside its sandbox sees it: its identity, and what is done in its name."""

import base64
import contextlib
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from teamgraph_cli.background_jobs import advance_detached
from teamgraph_cli.calls import as_received, call
from teamgraph_cli.connection import Connection
from teamgraph_cli.project import PROJECT_GET
from teamgraph_cli.team import commits, files, rpc
from teamgraph_cli.team.assignments import run_variables
from teamgraph_cli.team.folders import team_folder, worktrees_folder
from teamgraph_cli.team.sandbox import Sandbox
from teamgraph_cli.team.trust import trust_variables
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.presence import TEAM_STATUS, TeamStatus
from teamgraph_contracts.operations.status import WHOAMI
from teamgraph_contracts.operations.workflow import WORKFLOW, Run, WorkflowCall
from teamgraph_core.client import endpoints
from teamgraph_core.client.credentials import connect_as_agent
from teamgraph_core.errors import Conflict, DeadlineExceeded, Forbidden, Invalid, NotFound, TeamgraphError
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.permissions.roles import Role
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.run_worktrees import read_marker
from teamgraph_hook.guard.endpoints import OPEN_RUNS, OpenRun
from teamgraph_hook.guard.sandbox import RUN_COMMITS_ITSELF
from teamgraph_hook.guard.snapshot import Snapshot, remember_caller
from teamgraph_hook.guard.workplace import assigned_trees, waiting_for, workplace_refusal
from teamgraph_hook.guard.worktrees import Worktrees

_HOOKS_TIMEOUT_S = 600
_MAX_ADVANCE_WAIT_S = 45


class Member:
    """Acts for an agent. It needs the person's login, and raises a TeamgraphError when the deployment is down.

    The agent works in the worktree of `run` if there is one, and otherwise in the checkout.
    """

    def __init__(self, checkout: Checkout, name: str, role: str | None = None, run: Run | None = None) -> None:
        if run and run.worktree and not Path(run.worktree, ".git").exists():
            raise NotFound(f"The worktree of run {run.id}, {run.worktree}, is not on this machine.")
        self.checkout = checkout
        self.workplace = find_checkout(run.worktree) if run and run.worktree else checkout
        self.name = name
        self.run = run
        self.api = connect_as_agent(checkout, name, role)
        self.sandbox: Sandbox | None = None
        self._changing = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Bring the guard's copy of the policy up to date, which a sandboxed agent cannot do for itself."""
        project, caller = call(self.api, PROJECT_GET, NoArguments()), call(self.api, WHOAMI, NoArguments())
        if not project.applied:
            raise Invalid("No policy is in force in this project. Run `teamgraph init --team`.")
        self._policy = project.policy
        self.snapshot = Snapshot.save(self.workplace, as_received(project))
        self.role: Role = self.snapshot.matrix.role_of(self.name, caller.role)
        remember_caller(self.snapshot, as_received(caller), self.name)

    def worktrees_folder(self) -> Path | None:
        """Return the folder for runs' worktrees, if the policy has them. It is made now, so that it can be mounted."""
        workflow = self._policy.get("workflow", {})
        if not workflow.get("worktrees"):
            return None
        folder = worktrees_folder(self.checkout, workflow.get("worktree_folder"))
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        return folder if folder.is_dir() else None

    @contextlib.contextmanager
    def sandboxed(self, folder: Path, client: str | None = None) -> Iterator[None]:
        """During the block, run its commands in a sandbox that keeps its state in `folder`."""
        shown = [worktrees] if (worktrees := self.worktrees_folder()) else []
        sandbox = Sandbox(
            self.checkout,
            self.snapshot,
            self.role,
            agent=self.name,
            api=self.api,
            client=client,
            folder=folder,
            shown=shown,
        )
        self.sandbox = sandbox
        try:
            with rpc.serving(sandbox.socket, {"advance": self._advance, "commit": self._commit, "put": self._put}):
                yield
        finally:
            sandbox.discard_layers()

    def start(
        self,
        command: list[str],
        folder: Path | None = None,
        *,
        variables: Mapping[str, str] | None = None,
        layers: bool = True,
        **options: Any,
    ) -> subprocess.Popen[Any]:
        """Start a command as this agent. Takes the options of `subprocess.Popen`, and `layers` as `Sandbox.command`."""
        identity = {"TEAMGRAPH_AGENT": self.name, "TEAMGRAPH_URL": self.api.url, "TEAMGRAPH_HOME": str(home())}
        environment = {name: value for name, value in os.environ.items() if name != "TEAMGRAPH_TOKEN"} | identity
        environment["PATH"] = os.pathsep.join(dict.fromkeys([*os.get_exec_path(), sysconfig.get_path("scripts")]))
        folder = folder or self.workplace.root
        environment |= {"PWD": str(folder), **run_variables(self.run), **(variables or {})}
        if self.workplace != self.checkout:
            environment |= trust_variables(self.checkout.root, self.sandbox.home if self.sandbox else Path.home())
        if self.sandbox:
            command = self.sandbox.command(command, folder, layers=layers)
            environment = self.sandbox.environment(environment)
        return subprocess.Popen(command, cwd=folder, env=environment, **options)

    def _advance(self, run: int, wait_s: float = 0) -> dict[str, Any]:
        try:
            return {"done": advance_detached(self.checkout, run, min(wait_s, _MAX_ADVANCE_WAIT_S)), "problem": ""}
        except TeamgraphError as error:
            return {"done": True, "problem": error.message}

    def _commit(self, message: str, paths: Sequence[str]) -> dict[str, str]:
        with self._changing:
            self.refresh()
            if self.workplace != self.checkout:
                raise Conflict(RUN_COMMITS_ITSELF)
            if not (self.role.orchestrator or self.role.is_unrestricted):
                ask = " or ".join(self.snapshot.matrix.orchestrators()) or "a person"
                raise Forbidden(f"The role {self.role.name} does not commit. Ask {ask}.")
            return commits.commit(self.checkout, self.api, self._run, message, paths)

    def _put(self, path: str, content: str | None, worktree: str | None = None) -> dict[str, str]:
        with self._changing:
            self.refresh()
            root = worktree or self.workplace.folder
            assigned = assigned_trees(Worktrees(self.workplace.folder), self._asked_runs)
            if refusal := workplace_refusal([root], assigned):
                raise Forbidden(refusal)
            if root != self.workplace.folder and root not in assigned:
                raise Forbidden(f"No step waits for you in {root}, so you may not change it.")
            data = None if content is None else base64.b64decode(content)
            return files.put(Snapshot.of(find_checkout(root), self._policy), self.role, self.api, path, data)

    def _asked_runs(self) -> list[OpenRun]:
        try:
            return waiting_for(self.name, self.api.request(OPEN_RUNS, endpoints.NoArguments())["runs"])
        except Forbidden:
            return []  # The role lacks the toolset, so no run asks it.

    def _run(self, command: list[str], stdin: str) -> subprocess.CompletedProcess[str]:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.start(command, layers=False, text=True, errors="replace", **pipes) as process:
            try:
                output, errors = process.communicate(stdin, _HOOKS_TIMEOUT_S)
            except subprocess.TimeoutExpired as error:
                process.kill()
                raise DeadlineExceeded(f"The git hooks did not finish within {_HOOKS_TIMEOUT_S} s.") from error
        return subprocess.CompletedProcess(command, process.returncode, output, errors)


def run_in_sandbox(person: Connection, agent: str, command: list[str]) -> int:
    """Run a command in a sandbox like the agent's, whose home and scratch space last only that long.

    From a run's worktree, it is the sandbox that the agent has for that run.
    """
    checkout, known = person.checkout, [each.name for each in person.call(TEAM_STATUS, TeamStatus()).agents]
    if agent not in known:
        raise NotFound(f"There is no agent {agent!r}. Agents: {', '.join(known) or 'none'}.")
    run = None
    if marker := read_marker(checkout.root):
        checkout, (run,) = find_checkout(checkout.main_tree), person.call(WORKFLOW, WorkflowCall(id=marker.run)).runs
    member = Member(checkout, agent, run=run)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with (
        tempfile.TemporaryDirectory(dir=private_folder(team_folder(checkout))) as folder,
        member.sandboxed(Path(folder)),
    ):
        # The person's shell reads this terminal next, so the command must not be able to type into it.
        process = member.start(command, Path.cwd(), start_new_session=True)
        signal.signal(signal.SIGINT, lambda *_: process.terminate())
        try:
            return process.wait()
        finally:
            process.kill()
