"""The local stack as its clients see it: whether it runs, and how to restart it."""

import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamgraph_core.client.credentials import env_token, has_credentials
from teamgraph_core.errors import Unavailable
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.local.locks import is_held
from teamgraph_core.local.processes import describe, detach, is_alive
from teamgraph_core.local.state_files import read_state, write_state

START_TIMEOUT_S = 120.0
_POLL_S = 0.05
_RETRY_AFTER_FAILURE_S = 30.0
_LOOPBACK_URLS = ("http://127.0.0.1:", "http://localhost:", "http://[::1]:")
_SETTING_PREFIXES = ("TEAMGRAPH_", "NEO4J_", "VOYAGE_", "HF_HOME")
# Remembered only together with a model, so that nobody's key is written to disk unasked.
_MODEL_SETTING = "TEAMGRAPH_EXPERT_MODEL"
_PROVIDER_SETTINGS = (
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_KEY",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    "OLLAMA_BASE_URL",
)
_CALLER_SETTINGS = ("TEAMGRAPH_HOME", "TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN")


class LocalStack:
    """The files through which a home's supervisor and its clients know of each other."""

    def __init__(self) -> None:
        self.folder = home() / "stack"
        self.logs = home() / "logs"
        self.lock = self.folder / "supervisor.lock"
        self.children_lock = self.folder / "children.lock"
        self._state_file = self.folder / "state.json"
        self._settings_file = self.folder / "choices.json"
        self._stopped_file = self.folder / "stopped"

    @property
    def running(self) -> bool:
        return is_held(self.lock)

    @property
    def state(self) -> dict[str, Any]:
        """Return what the last supervisor published: its processes and whether they are `ready`, or its `error`."""
        return read_state(self._state_file)

    @property
    def supervisor_pid(self) -> int | None:
        """Return the supervisor's pid, or None if that process has ended."""
        state = self.state
        return state["pid"] if "process" in state and is_alive(state["process"]) else None

    @property
    def choices(self) -> dict[str, str]:
        """Return the settings of the last `up` that succeeded."""
        return read_state(self._settings_file)

    @property
    def url(self) -> str | None:
        return self.choices.get("TEAMGRAPH_URL")

    @property
    def stopped_by_user(self) -> bool:
        return self._stopped_file.exists()

    def log(self, process: str) -> Path:
        return self.logs / f"{process}.log"

    def publish(self, state: dict[str, Any]) -> None:
        write_state(self._state_file, {**state, "time": time.time()})

    def remember(self, environment: Mapping[str, str]) -> None:
        omitted = () if environment.get(_MODEL_SETTING) else _PROVIDER_SETTINGS
        settings = {
            name: value for name, value in environment.items() if _is_stack_setting(name) and name not in omitted
        }
        write_state(self._settings_file, settings)

    def mark_stopped(self, stopped: bool) -> None:
        if stopped:
            (private_folder(self.folder) / self._stopped_file.name).touch()
        else:
            self._stopped_file.unlink(missing_ok=True)

    def remembered_environment(self) -> dict[str, str]:
        """Return this environment with the last `up`'s settings, so that a client's own never switch the store."""
        return {name: value for name, value in os.environ.items() if not _is_stack_setting(name)} | self.choices

    def launch(self, environment: Mapping[str, str], wait_s: float) -> bool:
        """Start a supervisor that outlives this process, and return whether the stack was ready within `wait_s`.

        Raises Unavailable with the reason if it cannot start.
        """
        started_at = time.time()
        own = {name: value for name, value in environment.items() if name not in _CALLER_SETTINGS}
        # -P keeps the modules of whatever repository we are in off the path.
        command = [sys.executable, "-P", "-m", "teamgraph_cli.stack"]
        pid = detach(command, own | {"TEAMGRAPH_HOME": str(home())}, private_folder(self.folder))
        return self.await_ready(wait_s, started_at, pid)

    def await_ready(self, wait_s: float, started_at: float = 0.0, launched_pid: int | None = None) -> bool:
        """Wait for a supervisor that is starting. Raises Unavailable if it gives up."""
        deadline = time.monotonic() + wait_s
        while True:
            running, state = self.running, self.state
            if running and state.get("ready") and is_alive(state["process"]):
                return True
            if not running and not (launched_pid and describe(launched_pid)):
                reason = self.state.get("error") if self.state.get("time", 0) >= started_at else None
                raise Unavailable(reason or f"The local stack stopped while starting: see {self.log('supervisor')}.")
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_S)


def ensure_running(url: str, wait_s: float = START_TIMEOUT_S) -> bool:
    """Restart the stack that `up` last ran at this URL, and return whether it was ready within `wait_s`.

    A stack that was stopped with `down`, and anyone else's deployment, are left alone.
    Raises Unavailable with the reason if the stack cannot start.
    """
    stack = LocalStack()
    if stack.url != url.rstrip("/") or stack.stopped_by_user:
        return False
    if stack.running:
        return stack.await_ready(wait_s)
    last = stack.state
    if "error" in last and time.time() - last["time"] < _RETRY_AFTER_FAILURE_S:
        raise Unavailable(last["error"])
    return stack.launch(stack.remembered_environment(), wait_s)


def is_unconfigured(url: str) -> bool:
    """Return whether this home never had a stack, and the URL can only mean one on this machine."""
    if LocalStack().url or env_token() or not url.startswith(_LOOPBACK_URLS):
        return False
    return not has_credentials(url)


def _is_stack_setting(name: str) -> bool:
    return name in _PROVIDER_SETTINGS or (name.startswith(_SETTING_PREFIXES) and name not in _CALLER_SETTINGS)
