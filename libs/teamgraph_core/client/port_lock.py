"""Tells whether the local stack's gateway holds its port, so that no token goes to another program listening there."""

import contextlib
import os

from teamgraph_core.client.urls import quote
from teamgraph_core.local.home import home_folder, machine_folder
from teamgraph_core.local.locks import is_held, locked
from teamgraph_core.local.state_files import read_state, remove_state

_LOCK_WAIT_S = 5.0


def hold_port_lock(url: str) -> contextlib.AbstractContextManager[object]:
    """Hold a lock that tells this home's clients that the port is ours. A home without a local stack needs none."""
    return locked(_lock_file(url), _LOCK_WAIT_S) if os.path.isdir(_stack_file("")) else contextlib.nullcontext()


def is_local_gateway_down(url: str) -> bool:
    """Return whether this is the local stack's URL and its gateway is not listening."""
    if os.path.exists(lock := _lock_file(url)):
        return not is_held(lock)
    if not _is_local_stack(url):
        return False
    # The gateway of release 1 takes no lock. Its supervisor reports `ready` only after it got the port.
    return not (is_held(_stack_file("supervisor.lock")) and read_state(_stack_file("state.json")).get("ready"))


def release_url(url: str) -> None:
    """Stop treating a URL as the local stack's, once a person has joined another deployment there."""
    if is_local_gateway_down(url):
        remove_state(_lock_file(url))
        if _is_local_stack(url):
            remove_state(_stack_file("choices.json"))


def _is_local_stack(url: str) -> bool:
    return read_state(_stack_file("choices.json")).get("TEAMGRAPH_URL") == url


def _lock_file(url: str) -> str:
    return f"{machine_folder()}/{quote(url)}.lock"


def _stack_file(name: str) -> str:
    return f"{home_folder()}/stack/{name}"
