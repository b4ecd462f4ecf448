"""A real deployment made of plain processes, which a test can stop and kill one by one."""

import asyncio
import contextlib
import os
import secrets
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.stack.nats_config import nats_command
from teamgraph_cli.stack.nats_install import find_nats_server, install_nats_server
from teamgraph_cli.stack.ports import free_port
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.catalog import operations, service_names
from teamgraph_contracts.operations.status import ServiceStatus
from teamgraph_core.client import credentials
from teamgraph_core.client.http import Client
from teamgraph_runtime.bus import BusSettings, connect
from teamgraph_runtime.health import STATUS_SUBJECT
from tests.support.forking import Forked
from tests.support.project import Project
from tests.support.waiting import eventually

COMMAND = list(TEAMGRAPH)


def system_nats_server():
    """Debian's, which is the oldest that we support. None where it is not installed."""
    return shutil.which("nats-server", path="/usr/sbin:/usr/bin")


class Deployment:
    """`with Deployment(folder, "gateway", "broker") as deployment` runs the bus and those services, or all of them.

    `settings` are further environment variables. Each service has its own process, unless `together` is set.
    """

    sees_checkouts = True
    command = COMMAND
    """The `teamgraph` that runs the services and its projects' commands. Set it to run another release."""

    def __init__(self, folder, *services, settings=None, together=False, nats_server=None):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.url = f"http://127.0.0.1:{free_port()}"
        self.processes = {}
        self._services = services or tuple(service_names())
        self._together = together
        self._nats_server = Path(nats_server or find_nats_server() or install_nats_server(print))
        self._nats_port = free_port()
        self.client_settings = {"TEAMGRAPH_URL": self.url, "TEAMGRAPH_HOME": str(self.home)}
        self.settings = {
            **self.client_settings,
            "TEAMGRAPH_NATS_URL": f"nats://127.0.0.1:{self._nats_port}",
            "TEAMGRAPH_NATS_TOKEN": secrets.token_hex(16),
            **(settings or {}),
        }

    def __enter__(self):
        try:
            self.start_bus()
            for group in [self._services] if self._together else [[service] for service in self._services]:
                self.launch(*group, name="services" if self._together else None)
            login = eventually(lambda: self._alive() and self.call_as_service("owner_bootstrap", name="owner"))
            self.owner = Client(self.url, login["token"])
            with mock.patch.dict(os.environ, self.client_settings):
                credentials.save_login(self.url, credentials.Login(login["token"], "owner", login["agent_prefix"]))
            self.await_ready(*self._services)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in reversed(list(self.processes)):
            self.kill(name)

    def project(self, policy="", files=None, name="shop"):
        """A new git repository, registered here, with the policy (TOML) in force."""
        return Project(self, self.folder / "repositories" / secrets.token_hex(4) / name, policy, files or {})

    def start_bus(self):
        (self.folder / "nats").mkdir(parents=True, exist_ok=True)
        token = self.settings["TEAMGRAPH_NATS_TOKEN"]
        self._spawn("nats", nats_command(self._nats_server, self.folder / "nats", self._nats_port, token), {})

    def launch(self, *services, name=None, settings=None):
        """Start a process without waiting for it. A second replica needs a `name` of its own."""
        return self._spawn(name or services[0], [*self.command, "serve", *services], settings or {})

    def start(self, *services, name=None, settings=None):
        pid = self.launch(*services, name=name, settings=settings).pid
        self.await_ready(*services, pid=pid)

    def await_ready(self, *services, pid=None):
        """Asks on the bus, because `status` waits seconds for each service that a test has left out."""
        awaited = {("gateway", None), *((service, pid) for service in services)}

        async def hear_all():
            async with self.bus() as bus:
                inbox = bus.connection.new_inbox()
                answers = await bus.connection.subscribe(f"{inbox}.*")
                while awaited and self._alive():
                    await bus.connection.publish(STATUS_SUBJECT, reply=f"{inbox}.{secrets.token_hex(4)}")
                    with contextlib.suppress(TimeoutError):
                        while awaited:
                            # While no service listens, the bus itself answers, with an empty message.
                            answer = (await answers.next_msg(0.25)).data
                            if answer and (heard := ServiceStatus.model_validate_json(answer)).ready:
                                awaited.difference_update({(heard.service, None), (heard.service, heard.pid)})

        # In a thread of its own, because some tests call this from their event loop.
        with ThreadPoolExecutor(1) as thread, contextlib.suppress(TimeoutError):
            thread.submit(asyncio.run, asyncio.wait_for(hear_all(), 180)).result()
        assert not awaited, f"These are not ready: {awaited}"

    def stop(self, name, how=signal.SIGTERM):
        """Returns the exit status."""
        process = self.processes.pop(name)
        process.send_signal(how)
        return process.wait()

    def kill(self, name):
        self.stop(name, signal.SIGKILL)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def bus(self):
        """`async with deployment.bus() as bus`."""
        url, token = self.settings["TEAMGRAPH_NATS_URL"], self.settings["TEAMGRAPH_NATS_TOKEN"]
        return connect("test", BusSettings(nats_url=url, nats_token=token))

    def call_as_service(self, operation, project="", /, **arguments):
        """Call over the bus, as another service would."""

        async def call():
            declared = operations()[operation]
            async with asyncio.timeout(declared.timeout_s + 30), self.bus() as bus:
                return await bus.call(declared, declared.request.parse(arguments), Caller.service("test", project))

        return asyncio.run(call()).to_wire()

    def _spawn(self, name, command, settings):
        settings, log = self.settings | settings, self.folder / f"{name}.log"
        # With one thread, Go does not spin on a core that another test needs.
        environment = os.environ | {"GOMAXPROCS": "1"} | settings
        log.touch()
        if command[: len(COMMAND)] == COMMAND and "PYTHONPATH" not in settings:
            self.processes[name] = Forked(command[len(COMMAND) :], environment, self.folder, log)
        else:
            with log.open("ab") as file:
                self.processes[name] = subprocess.Popen(
                    command, env=environment, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file
                )
        return self.processes[name]

    def _alive(self):
        for name, process in self.processes.items():
            if process.poll() is not None:
                pytest.fail(f"{name} exited with {process.returncode}:\n{self.log(name)[-4000:]}")
        return True
