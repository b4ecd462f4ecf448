"""What this home knows of the machine: its name, and whether the local stack's gateway holds its port.

The folder holds no secret, so a sandbox may be shown it.
"""

import contextlib
import os

from teamgraph_core.client.urls import quote
from teamgraph_core.local.home import home_folder
from teamgraph_core.local.locks import is_held, locked
from teamgraph_core.local.state_files import read_state, remove_state, write_state

_LOCK_WAIT_S = 5.0


def machine_folder() -> str:
    return f"{home_folder()}/machine"


def machine_name() -> str:
    """Return the host name that this home saw first, because macOS changes it with the network."""
    file = f"{machine_folder()}/name.json"
    if name := read_state(file).get("name"):
        return str(name)
    name = os.uname().nodename
    with contextlib.suppress(OSError):  # A full disk must not stop the guard.
        write_state(file, {"name": name})
    return name


def announce_listening(url: str) -> contextlib.AbstractContextManager[object]:
    """Hold a lock that tells this home's clients that the port is ours. A home without a local stack needs none."""
    return locked(_port_lock(url), _LOCK_WAIT_S) if os.path.isdir(_stack_file("")) else contextlib.nullcontext()


def is_vacated(url: str) -> bool:
    """Say whether this is the local stack's URL while its gateway is away, so that only a stranger could answer."""
    if os.path.exists(lock := _port_lock(url)):
        return not is_held(lock)
    if not _is_last_stack(url):
        return False
    # The gateway of release 1 takes no lock. Its supervisor reports `ready` only after it got the port.
    return not (is_held(_stack_file("supervisor.lock")) and read_state(_stack_file("state.json")).get("ready"))


def give_up_url(url: str) -> None:
    """Stop taking a URL for the local stack's, once a person has joined another deployment there."""
    if is_vacated(url):
        remove_state(_port_lock(url))
        if _is_last_stack(url):
            remove_state(_stack_file("choices.json"))


def _is_last_stack(url: str) -> bool:
    return read_state(_stack_file("choices.json")).get("TEAMGRAPH_URL") == url


def _port_lock(url: str) -> str:
    return f"{machine_folder()}/{quote(url)}.lock"


def _stack_file(name: str) -> str:
    return f"{home_folder()}/stack/{name}"
