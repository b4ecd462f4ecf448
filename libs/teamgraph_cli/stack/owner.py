"""Whoever runs the local stack is its owner, and is logged in without being asked anything."""

import asyncio
import contextlib
import getpass
import re

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.people import OWNER_BOOTSTRAP, NewLogin, OwnerBootstrap
from teamgraph_core.client import Client
from teamgraph_core.credentials import Login, load_login, save_login
from teamgraph_core.errors import Unauthenticated, Unavailable
from teamgraph_runtime.bus import BusSettings, connect

_AGENT_PREFIX = "agent"
_BUS_TIMEOUT_S = 10


def owner_client(url: str, bus: BusSettings) -> Client:
    """With the saved login if it still holds, else with a new one. Raises Unavailable until the stack is up."""
    with contextlib.suppress(Unauthenticated):
        client = Client(url, load_login(url).token)
        client.call("whoami", timeout_s=_BUS_TIMEOUT_S)
        return client
    try:
        login = asyncio.run(_bootstrap(bus))
    except TimeoutError as error:
        raise Unavailable("The bus does not answer.") from error
    save_login(url, Login(login.token, login.person, login.agent_prefix))
    return Client(url, login.token)


async def _bootstrap(settings: BusSettings) -> NewLogin:
    request = OwnerBootstrap(name=_user_name(), agent_prefix=_AGENT_PREFIX)
    async with asyncio.timeout(_BUS_TIMEOUT_S), connect("supervisor", settings) as bus:
        return await bus.call(OWNER_BOOTSTRAP, request, Caller.service("supervisor"))


def _user_name() -> str:
    try:
        account = getpass.getuser()
    except (KeyError, OSError):
        account = ""
    return "-".join(re.findall(r"[A-Za-z0-9]+", account))[:40] or "owner"
