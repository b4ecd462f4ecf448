"""Whoever runs the local stack is its owner, and is logged in without being asked anything."""

import contextlib
import getpass
import re

from teamgraph_cli.bus_calls import call_over_bus
from teamgraph_contracts.operations.people import OWNER_BOOTSTRAP, OwnerBootstrap
from teamgraph_core.client import Client
from teamgraph_core.credentials import Login, load_login, save_login
from teamgraph_core.errors import Unauthenticated
from teamgraph_runtime.bus import BusSettings

_AGENT_PREFIX = "agent"


def owner_client(url: str, bus: BusSettings) -> Client:
    """With the saved login if it still holds, else with a new one. Raises Unavailable until the stack is up."""
    with contextlib.suppress(Unauthenticated):
        client = Client(url, load_login(url).token)
        client.call("whoami", timeout_s=10)
        return client
    login = call_over_bus(OWNER_BOOTSTRAP, OwnerBootstrap(name=_user_name(), agent_prefix=_AGENT_PREFIX), bus)
    save_login(url, Login(login.token, login.person, login.agent_prefix))
    return Client(url, login.token)


def _user_name() -> str:
    try:
        account = getpass.getuser()
    except (KeyError, OSError):
        account = ""
    return "-".join(re.findall(r"[A-Za-z0-9]+", account))[:40] or "owner"
