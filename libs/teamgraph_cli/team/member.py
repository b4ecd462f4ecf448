"""One agent of the team as the machine outside its sandbox sees it: its identity, and what is done in its name."""

import base64
import contextlib
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from teamgraph_cli.calls import as_received, call
from teamgraph_cli.connection import Connection
from teamgraph_cli.project import PROJECT_GET
from teamgraph_cli.team import commits, files, rpc
from teamgraph_cli.team.folders import team_folder
from teamgraph_cli.team.sandbox import Sandbox
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.presence import TEAM_STATUS, TeamStatus
from teamgraph_contracts.operations.status import WHOAMI
from teamgraph_core.client.credentials import connect_as_agent
from teamgraph_core.errors import DeadlineExceeded, Forbidden, Invalid, NotFound
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.permissions.roles import Role
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.snapshot import Snapshot, remember_caller

_HOOKS_TIMEOUT_S = 600


class Member:
    """Acts for an agent. It needs the person's login, and raises a TeamgraphError when the deployment is down."""

    def __init__(self, checkout: Checkout, name: str, role: str | None = None) -> None:
        self.checkout = checkout
        self.name = name
        self.api = connect_as_agent(checkout, name, role)
        self.sandbox: Sandbox | None = None
        self.refresh()

    def refresh(self) -> None:
        """Bring the guard's copy of the policy up to date, which a sandboxed agent cannot do for itself."""
        project, caller = call(self.api, PROJECT_GET, NoArguments()), call(self.api, WHOAMI, NoArguments())
        if not project.applied:
            raise Invalid("No policy is in force in this project. Run `teamgraph init --team`.")
        self.snapshot = Snapshot.save(self.checkout, as_received(project))
        self.role: Role = self.snapshot.matrix.role_of(self.name, caller.role)
        remember_caller(self.snapshot, as_received(caller), self.name)

    @contextlib.contextmanager
    def sandboxed(self, folder: Path, client: str | None = None) -> Iterator[None]:
        """During the block, run its commands in a sandbox that keeps its state in `folder`."""
        self.sandbox = Sandbox(
            self.checkout, self.snapshot, self.role, agent=self.name, api=self.api, client=client, folder=folder
        )
        with rpc.serving(self.sandbox.socket, {"commit": self._commit, "put": self._put}):
            yield

    def start(self, command: list[str], folder: Path | None = None, **options: Any) -> subprocess.Popen[Any]:
        """Start a command as this agent. Takes the options of `subprocess.Popen`."""
        identity = {"TEAMGRAPH_AGENT": self.name, "TEAMGRAPH_URL": self.api.url, "TEAMGRAPH_HOME": str(home())}
        environment = {name: value for name, value in os.environ.items() if name != "TEAMGRAPH_TOKEN"} | identity
        environment["PATH"] = os.pathsep.join(dict.fromkeys([*os.get_exec_path(), sysconfig.get_path("scripts")]))
        folder = folder or self.checkout.root
        if self.sandbox:
            command, environment = self.sandbox.command(command, folder), self.sandbox.environment(environment)
        return subprocess.Popen(command, cwd=folder, env=environment, **options)

    def _commit(self, message: str, paths: Sequence[str]) -> dict[str, str]:
        self.refresh()
        if not (self.role.orchestrator or self.role.is_unrestricted):
            ask = " or ".join(self.snapshot.matrix.orchestrators()) or "a person"
            raise Forbidden(f"The role {self.role.name} does not commit. Ask {ask}.")
        return commits.commit(self.checkout, self.api, self._run, message, paths)

    def _put(self, path: str, content: str | None) -> dict[str, str]:
        self.refresh()
        data = None if content is None else base64.b64decode(content)
        return files.put(self.snapshot, self.role, self.api, path, data)

    def _run(self, command: list[str], stdin: str) -> subprocess.CompletedProcess[str]:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.start(command, text=True, errors="replace", **pipes) as process:
            try:
                output, errors = process.communicate(stdin, _HOOKS_TIMEOUT_S)
            except subprocess.TimeoutExpired as error:
                process.kill()
                raise DeadlineExceeded(f"The git hooks did not finish within {_HOOKS_TIMEOUT_S} s.") from error
        return subprocess.CompletedProcess(command, process.returncode, output, errors)


def run_in_sandbox(person: Connection, agent: str, command: list[str]) -> int:
    """Run a command in a sandbox like the agent's, whose home and scratch space last only that long."""
    checkout, known = person.checkout, [each.name for each in person.call(TEAM_STATUS, TeamStatus()).agents]
    if agent not in known:
        raise NotFound(f"There is no agent {agent!r}. Agents: {', '.join(known) or 'none'}.")
    member = Member(checkout, agent)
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
