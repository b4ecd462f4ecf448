"""Tells the user why a command is slow, when that is the deployment's fault."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from teamgraph_cli.calls import call
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.status import STATUS
from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.http import Client
from teamgraph_core.errors import DeadlineExceeded, TeamgraphError, Unavailable

_FIRST_PROBE_S = 2.0
_PROBE_INTERVAL_S = 15.0
_PROBE_TIMEOUT_S = 3.0


@contextmanager
def explain_delay(url: str, token: str = "") -> Iterator[None]:
    """Print one line to stderr if the deployment stops answering during the block. A long poll alone prints none."""
    done = threading.Event()

    def probe() -> None:
        pause_s = _FIRST_PROBE_S
        while not done.wait(pause_s):
            if (problem := _diagnose(Client(url, token))) and not done.is_set():
                print(f"Still waiting: {problem}", file=sys.stderr, flush=True)
                return
            pause_s = _PROBE_INTERVAL_S

    threading.Thread(target=probe, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _diagnose(client: Client) -> str:
    stack = LocalStack()
    is_local = stack.url == client.url
    if is_local and stack.running and not stack.state.get("ready"):
        return "the local stack is starting."
    try:
        if not client.token:
            client.send("GET", "/healthz", None, {}, _PROBE_TIMEOUT_S)
            return ""
        missing = call(client, STATUS, NoArguments(), timeout_s=_PROBE_TIMEOUT_S).missing
        problem = f"no answer comes from {', '.join(missing)} at {client.url}." if missing else ""
    except (Unavailable, DeadlineExceeded):
        problem = f"Teamgraph at {client.url} does not answer."
    except TeamgraphError:
        return ""
    restart = " If that lasts, run `teamgraph down`, then `teamgraph up --detach`."
    return problem + restart if problem and is_local else problem
