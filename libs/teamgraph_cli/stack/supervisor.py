"""Starts the bus and the services, keeps them running, and stops them in order."""

import contextlib
import json
import logging
import os
import secrets
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import FrameType
from typing import Any

from teamgraph_cli.calls import call
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.stack.control import selected_backends
from teamgraph_cli.stack.nats_config import PrivateBus, nats_command
from teamgraph_cli.stack.nats_install import find_nats_server, install_nats_server
from teamgraph_cli.stack.owner import owner_client
from teamgraph_cli.stack.ports import check_port, free_port
from teamgraph_cli.stack.processes import Child, dependent_process_group, rotating_log
from teamgraph_contracts.catalog import service_names
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.status import STATUS
from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.http import Client
from teamgraph_core.errors import Conflict, DeadlineExceeded, Unavailable
from teamgraph_core.local.home import home
from teamgraph_core.local.locks import locked
from teamgraph_core.local.processes import this_process
from teamgraph_runtime.disk import MIN_FREE_BYTES

BUS = "nats-server"
# No prompt or message waits for these, and each further process costs 40 MB and most of a second at start.
_BACKGROUND = ("experts", "ingestion", "maintenance")
_TICK_S = 0.1
_MAX_START_ATTEMPTS = 3
_PROBLEM_GRACE_S = 5.0
_DRAIN_S = 15.0
_FULL_DISK_BYTES = 2**20

log = logging.getLogger(__name__)


class AlreadyRunning(Conflict):
    pass


class HomeGone(Unavailable):
    """The home was deleted, moved or replaced, so `down` can no longer find this stack."""


class Supervisor:
    def __init__(self, url: str) -> None:
        self._url = url
        self._stack = LocalStack()
        self._children: list[Child] = []
        self._ready = False
        self._stopping = threading.Event()
        self._fixed_state: dict[str, Any] = {"pid": os.getpid(), "process": this_process().key, "url": url}
        self._published: dict[str, Any] = {}

    def run(self, on_ready: Callable[[], object] = lambda: None) -> None:
        """Run until SIGTERM or Ctrl-C. Raises a TeamgraphError that says why the stack cannot start."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        with self._hold_lock() as lock:
            self._configure_logging()
            try:
                self._supervise(lock, on_ready)
            except HomeGone:
                # Publishing the reason would bring the folder back, or mislead the stack of its replacement.
                raise
            except Exception as error:
                log.exception("the stack stops")
                self._stack.publish({"url": self._url, "error": str(error)})
                raise

    def _supervise(self, lock: int, on_ready: Callable[[], object]) -> None:
        self._fixed_state["choices"] = selected_backends()
        self._publish()
        program = find_nats_server() or install_nats_server(log.info)
        with dependent_process_group(self._stack.children_lock) as group, ThreadPoolExecutor(1) as pool:
            check_port(self._url)
            try:
                bus = PrivateBus(free_port(), secrets.token_hex(24))
                self._start_children(program, bus, group)
                starting = pool.submit(self._await_services, bus)
                while not self._stopping.wait(_TICK_S):
                    if _is_replaced(self._stack.lock, lock):
                        raise HomeGone(f"{home()} was deleted or replaced, so its stack has stopped.")
                    self._supervise_children()
                    if not self._ready and starting.done() and not self._stopping.is_set():
                        starting.result()
                        self._become_ready()
                        on_ready()
            finally:
                self._stopping.set()
                if _is_replaced(self._stack.lock, lock):
                    # In a drain they would save their state into a home that is no longer theirs.
                    for child in reversed(self._children):
                        child.kill()
                else:
                    self._stop_children()

    def _start_children(self, program: Path, bus: PrivateBus, group: int) -> None:
        environment = os.environ | {
            "TEAMGRAPH_HOME": str(home()),
            "TEAMGRAPH_URL": self._url,
            "TEAMGRAPH_NATS_URL": bus.url,
            "TEAMGRAPH_NATS_TOKEN": bus.token,
            "TEAMGRAPH_NATS_FOLDER": str(home() / "bus"),
        }
        commands = {BUS: nats_command(program, home() / "bus", bus.port, bus.token)}
        commands |= {
            service: [*TEAMGRAPH, "serve", service] for service in service_names() if service not in _BACKGROUND
        }
        commands["background"] = [*TEAMGRAPH, "serve", *_BACKGROUND]
        for name, command in commands.items():
            self._children.append(Child(name, command, environment, group, self._stack.log(name)))

    def _await_services(self, bus: PrivateBus) -> None:
        """Wait until all are ready, or have started with a lasting problem: the rest still serves without Neo4j."""
        owner: Client | None = None
        started_at = time.monotonic()
        while not self._stopping.wait(_TICK_S):
            with contextlib.suppress(Unavailable, DeadlineExceeded):
                Client(self._url).send("GET", "/healthz", None, {}, timeout_s=5)
                owner = owner or owner_client(self._url, bus)
                status = call(owner, STATUS, NoArguments(), timeout_s=10)
                if status.missing or any("starting" in service.problems for service in status.services):
                    started_at = time.monotonic()
                if status.ready or time.monotonic() - started_at > _PROBLEM_GRACE_S:
                    return

    def _supervise_children(self) -> None:
        for child in self._children:
            child.supervise()
            if child.name == BUS:
                _restart_after_full_disk(child)
            if not self._ready and child.pid is None and child.restarts + 1 >= _MAX_START_ATTEMPTS:
                log_file = self._stack.log(child.name)
                raise Unavailable(f"{child.name} cannot start: {_message(child.last_line)} (log: {log_file})")
        self._publish()

    def _become_ready(self) -> None:
        self._stack.remember(os.environ | {"TEAMGRAPH_URL": self._url})
        self._ready = True
        self._publish()
        log.info("ready at %s", self._url)

    def _stop_children(self) -> None:
        self._ready = False
        self._publish()
        Child.stop_all((child for child in self._children if child.name != BUS), _DRAIN_S)
        Child.stop_all((child for child in self._children if child.name == BUS), _DRAIN_S)
        log.info("stopped")

    def _publish(self) -> None:
        processes = [{"name": child.name, "pid": child.pid, "restarts": child.restarts} for child in self._children]
        state = self._fixed_state | {"ready": self._ready, "processes": processes}
        if state != self._published:
            # A full disk must not take the running services down with it.
            with contextlib.suppress(OSError):
                self._stack.publish(state)
                self._published = state

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        # Ctrl-C is a person's decision, as `down` is. SIGTERM is also what a reboot sends.
        if number == signal.SIGINT:
            self._stack.mark_stopped(True)
        threading.Thread(target=self._stopping.set).start()

    def _configure_logging(self) -> None:
        handler = rotating_log(self._stack.log("supervisor"))
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.basicConfig(level=logging.INFO, handlers=[handler])

    @contextlib.contextmanager
    def _hold_lock(self) -> Iterator[int]:
        with contextlib.ExitStack() as holding:
            try:
                lock = holding.enter_context(locked(self._stack.lock, wait_s=0.5))
            except TimeoutError:
                raise AlreadyRunning(f"Teamgraph is already running from {home()}.") from None
            yield lock


def _is_replaced(path: Path, descriptor: int) -> bool:
    """Return whether the path no longer leads to the open file."""
    try:
        return not os.path.samestat(path.stat(), os.fstat(descriptor))
    except (FileNotFoundError, NotADirectoryError):
        return True


def _restart_after_full_disk(bus: Child) -> None:
    # A stream that failed a write takes none until the server restarts. NATS 2.9 does not even log the failure.
    with contextlib.suppress(OSError):
        free = shutil.disk_usage(home()).free
        bus.saw_full_disk |= free < _FULL_DISK_BYTES
        if bus.saw_full_disk and free >= MIN_FREE_BYTES:
            log.warning("the disk was full and has room again, so %s is restarted", BUS)
            bus.kill()


def _message(log_line: str) -> str:
    try:
        return str(json.loads(log_line)["message"])
    except (ValueError, KeyError, TypeError):
        return log_line
