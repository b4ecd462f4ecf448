"""The agent that a bridge speaks for: its connection, and its presence on the roster."""

import contextlib
import os
import threading
import time

from teamgraph_core.client.autostart import START_TIMEOUT_S, LocalStack, ensure_running, is_first_time
from teamgraph_core.client.credentials import connect, is_named, server_url
from teamgraph_core.client.http import Client, Unreachable
from teamgraph_core.client.seats import Seats
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.workspace.checkout import Checkout

HEARTBEAT_S = 10.0
_LOGOFF_TIMEOUT_S = 2.0


class BridgedAgent:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._connecting = threading.Lock()
        self._online: Client | None = None
        self.session: str | None = None

    def client(self) -> Client:
        """Made afresh for each call, so that a new branch, login or seat holds at once. Raises a TeamgraphError."""
        with self._connecting:
            url = server_url()
            if is_first_time(url) and not LocalStack().stopped_by_user:
                LocalStack().launch(os.environ | {"TEAMGRAPH_URL": url}, START_TIMEOUT_S)
            name = "" if is_named() else Seats(url, self.checkout.project_id()).of_bridge(self.session)
            client = connect(self.checkout, name)
            if self._online is None or self._online.token != client.token:
                client.call("agent_logon", timeout_s=10)
                self._online = client
            return client

    def keep_present(self) -> None:
        """Heartbeat for as long as the process lives, so that a long silent job does not look like a death."""
        while True:
            with contextlib.suppress(TeamgraphError, OSError):
                self._beat()
            time.sleep(HEARTBEAT_S)

    def log_off(self) -> None:
        if self._online:
            with contextlib.suppress(TeamgraphError):
                self._online.call("agent_logoff", timeout_s=_LOGOFF_TIMEOUT_S)

    def _beat(self) -> None:
        try:
            self.client().call("agent_heartbeat", timeout_s=HEARTBEAT_S)
        except Unreachable:
            if ensure_running(server_url()):
                self.client().call("agent_heartbeat", timeout_s=HEARTBEAT_S)
