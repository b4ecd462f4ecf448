"""The agent that a bridge speaks for: its connection, and its presence on the roster."""

import contextlib
import os
import threading
import time

from teamgraph_core.client.autostart import START_TIMEOUT_S, LocalStack, ensure_running, is_unconfigured
from teamgraph_core.client.credentials import connect, has_env_identity, project_id, server_url
from teamgraph_core.client.endpoints import NoArguments
from teamgraph_core.client.http import Client, Endpoint, Unreachable
from teamgraph_core.client.seats import Seats
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.workspace.checkout import Checkout

HEARTBEAT_S = 10.0
_LOGOFF_TIMEOUT_S = 2.0

AGENT_LOGON = Endpoint("agent_logon", NoArguments, NoArguments)
AGENT_HEARTBEAT = Endpoint("agent_heartbeat", NoArguments, NoArguments)
AGENT_LOGOFF = Endpoint("agent_logoff", NoArguments, NoArguments)


class BridgedAgent:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._connecting = threading.Lock()
        self._online: Client | None = None
        self.session: str | None = None

    def client(self) -> Client:
        """Return a new client, so that a new branch, login or seat holds at once. Raises a TeamgraphError."""
        with self._connecting:
            url = server_url()
            if is_unconfigured(url) and not LocalStack().stopped_by_user:
                LocalStack().launch(os.environ | {"TEAMGRAPH_URL": url}, START_TIMEOUT_S)
            name = "" if has_env_identity() else Seats(url, project_id(self.checkout)).of_bridge(self.session)
            client = connect(self.checkout, name)
            if self._online is None or self._online.token != client.token:
                client.request(AGENT_LOGON, NoArguments(), timeout_s=10)
                self._online = client
            return client

    def send_heartbeats(self) -> None:
        """Stay online for as long as the process lives, so that a long silent job does not look like a crash."""
        while True:
            with contextlib.suppress(TeamgraphError, OSError):
                self._heartbeat()
            time.sleep(HEARTBEAT_S)

    def log_off(self) -> None:
        if self._online:
            with contextlib.suppress(TeamgraphError):
                self._online.request(AGENT_LOGOFF, NoArguments(), timeout_s=_LOGOFF_TIMEOUT_S)

    def _heartbeat(self) -> None:
        try:
            self.client().request(AGENT_HEARTBEAT, NoArguments(), timeout_s=HEARTBEAT_S)
        except Unreachable:
            if ensure_running(server_url()):
                self.client().request(AGENT_HEARTBEAT, NoArguments(), timeout_s=HEARTBEAT_S)
