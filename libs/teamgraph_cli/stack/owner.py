"""Logs in whoever runs the local stack as its owner, without asking anything."""

import contextlib
import getpass
import re

from pydantic import SecretStr

from teamgraph_cli.calls import call
from teamgraph_cli.stack.nats_config import PrivateBus
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.people import OWNER_BOOTSTRAP, OwnerBootstrap
from teamgraph_contracts.operations.status import WHOAMI
from teamgraph_core.client.credentials import Login, load_login, save_login
from teamgraph_core.client.http import Client
from teamgraph_core.errors import Unauthenticated
from teamgraph_runtime.startup import import_nats_without_websockets

_AGENT_PREFIX = "agent"


def owner_client(url: str, bus: PrivateBus) -> Client:
    """Return a client with the saved login, or else a new one. Raises Unavailable until the stack is up."""
    with contextlib.suppress(Unauthenticated):
        client = Client(url, load_login(url).token)
        call(client, WHOAMI, NoArguments(), timeout_s=10)
        return client
    # Imported late: only the first start needs the bus's client, and every start waits for the supervisor's imports.
    import_nats_without_websockets()
    from teamgraph_cli.bus_calls import call_over_bus
    from teamgraph_runtime.bus import BusSettings

    settings = BusSettings(nats_url=bus.url, nats_token=SecretStr(bus.token), nats_ca=None)
    login = call_over_bus(OWNER_BOOTSTRAP, OwnerBootstrap(name=_user_name(), agent_prefix=_AGENT_PREFIX), settings)
    save_login(url, Login(login.token, login.person, login.agent_prefix))
    return Client(url, login.token)


def _user_name() -> str:
    try:
        account = getpass.getuser()
    except (KeyError, OSError):
        account = ""
    return "-".join(re.findall(r"[A-Za-z0-9]+", account))[:40] or "owner"
