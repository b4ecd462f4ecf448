"""Tells the person why a command takes long, when that is the deployment's fault."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.http import Client
from teamgraph_core.errors import DeadlineExceeded, TeamgraphError, Unavailable

_PATIENCE_S = 2.0
_PROBE_S = 3.0
_LOOK_AGAIN_S = 15.0


@contextmanager
def reporting_stalls(url: str, token: str = "") -> Iterator[None]:
    """Print one line to stderr if the deployment stalls during the block. Waiting for mail, say, is no stall."""
    done = threading.Event()

    def watch() -> None:
        pause_s = _PATIENCE_S
        while not done.wait(pause_s):
            if (problem := _problem(Client(url, token))) and not done.is_set():
                print(f"Still waiting: {problem}", file=sys.stderr, flush=True)
                return
            pause_s = _LOOK_AGAIN_S

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _problem(client: Client) -> str:
    stack = LocalStack()
    is_local = stack.url == client.url
    if is_local and stack.running and not stack.state.get("ready"):
        return "the local stack is starting."
    try:
        if not client.token:
            client.send("GET", "/healthz", None, {}, _PROBE_S)
            return ""
        missing = client.call("status", timeout_s=_PROBE_S)["missing"]
        problem = f"no answer comes from {', '.join(missing)} at {client.url}." if missing else ""
    except (Unavailable, DeadlineExceeded):
        problem = f"Teamgraph at {client.url} does not answer."
    except TeamgraphError:
        return ""
    restart = " If that lasts, run `teamgraph down`, then `teamgraph up --detach`."
    return problem + restart if problem and is_local else problem
