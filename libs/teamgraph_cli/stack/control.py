"""Starts and stops the local stack when a person asks."""

import contextlib
import os
import signal
import time
from collections.abc import Callable

from teamgraph_cli.stack.nats_config import nats_version
from teamgraph_cli.stack.nats_install import find_nats_server, install_nats_server
from teamgraph_core.client.autostart import START_TIMEOUT_S, LocalStack
from teamgraph_core.client.urls import DEFAULT_URL, normalize_url
from teamgraph_core.errors import Conflict, Unavailable
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.local.locks import is_held
from teamgraph_core.redaction import redact
from teamgraph_embeddings.settings import describe as describe_embedder
from teamgraph_runtime.disk import require_free_space

_STOP_TIMEOUT_S = 40.0
_POLL_S = 0.05


def local_url() -> str:
    """Return where `up` listens. A deployment that was joined with `login` has no say in it."""
    return normalize_url(os.environ.get("TEAMGRAPH_URL") or LocalStack().url or DEFAULT_URL)


def selected_backends() -> dict[str, str]:
    """Describe the store and the embedder that this environment selects. Raises Invalid."""
    neo4j = os.environ.get("NEO4J_URI", "").strip()
    store = f"Neo4j at {redact(neo4j)}" if neo4j else f"SQLite, in {home() / 'store'}"
    return {"store": store, "embedder": describe_embedder()}


def prepare(say: Callable[[str], object]) -> None:
    """Check what can be checked before anything starts, and install nats-server if need be."""
    selected_backends()
    require_free_space(private_folder(home()))
    nats_version(find_nats_server() or install_nats_server(say))
    if _has_lost_its_store():
        say(f"The store in {home() / 'store'} is missing, so memory starts empty. `teamgraph restore` loads a backup.")
    LocalStack().mark_stopped(False)


def _has_lost_its_store() -> bool:
    """Return whether a search index is left without the store that it was made from."""
    is_embedded = not os.environ.get("NEO4J_URI", "").strip()
    return is_embedded and any(home().glob("index/*")) and not any(home().glob("store/*.sqlite3"))


def start_detached(url: str) -> None:
    """Start the stack in the background, and return when it is ready. Raises Unavailable with the reason."""
    stack = LocalStack()
    if not stack.launch(os.environ | {"TEAMGRAPH_URL": url}, START_TIMEOUT_S):
        raise Unavailable(
            f"The stack is not ready after {START_TIMEOUT_S:.0f} s. `teamgraph status` shows what is missing."
        )


def confirm_running(url: str) -> int:
    """Return the supervisor's pid once it is ready. Raises Conflict if it runs with other settings."""
    stack = LocalStack()
    stack.await_ready(START_TIMEOUT_S)
    state = stack.state
    running = {"URL": state["url"], **state["choices"]}
    for name, wanted in {"URL": url, **selected_backends()}.items():
        if running[name] != wanted:
            raise Conflict(
                f"Teamgraph is already running from {home()}, and its {name} is {running[name]}, not {wanted}. "
                "Run `teamgraph down` first, or set another TEAMGRAPH_HOME."
            )
    return int(state["pid"])


def stop() -> bool:
    """Stop the stack, and keep clients from bringing it back. Return whether it was running."""
    stack = LocalStack()
    stack.mark_stopped(True)
    was_running, signalled = stack.running, None
    kill_at = time.monotonic() + _STOP_TIMEOUT_S
    while stack.running or is_held(stack.children_lock):
        number = signal.SIGTERM if time.monotonic() < kill_at else signal.SIGKILL
        if (pid := stack.supervisor_pid) and signalled != (pid, number):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
            signalled = (pid, number)
        if time.monotonic() > kill_at + _STOP_TIMEOUT_S:
            raise Unavailable(f"The stack does not stop: see {stack.log('supervisor')}.")
        time.sleep(_POLL_S)
    return was_running
