"""How a command reaches the deployment."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from teamgraph_cli import calls
from teamgraph_cli.delays import explain_delay
from teamgraph_cli.text import decode
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_core.client import credentials, http
from teamgraph_core.client.autostart import LocalStack, ensure_running, is_unconfigured
from teamgraph_core.errors import Unauthenticated
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.project_ids import stated_id

RESTART_S = 10.0
"""How long a service of the local stack may take to restart."""
_NOT_SET_UP = (
    "You are not logged in, and this machine has no local stack yet. Run `teamgraph init` in your repository, "
    "or join a shared deployment with `teamgraph login URL`."
)


class Connection:
    """A client that starts the local stack again after a reboot, and retries while one of its services restarts."""

    def __init__(self, checkout: Checkout | None = None, *, as_person: bool = False) -> None:
        """`as_person` ignores `TEAMGRAPH_AGENT` and `TEAMGRAPH_TOKEN`, for what only a person may do."""
        self.checkout = checkout or find_checkout()
        cache_project_id(self.checkout)
        url = credentials.server_url()
        connect = credentials.connect_as_person if as_person else credentials.connect
        try:
            with _explain_outage(url):
                self.retry_for_s = RESTART_S if ensure_running(url) else 0
                self.client = connect(self.checkout)
        except Unauthenticated as error:
            if is_unconfigured(url):
                raise Unauthenticated(_NOT_SET_UP) from error
            raise

    @classmethod
    def to_deployment(cls) -> Self:
        """Connect as a person, for work on the whole deployment. The folder's project is neither checked nor needed."""
        connection = cls(as_person=True)
        connection.client.skip_project_check()
        return connection

    def call(self, operation: Operation[RequestT, ReplyT], request: RequestT, *, retry_for_s: float = 0) -> ReplyT:
        """Call an operation and return its reply. Without `retry_for_s`, the connection's own holds."""
        with _explain_outage(self.client.url, self.client.token):
            return calls.call(self.client, operation, request, retry_for_s=retry_for_s or self.retry_for_s)

    def request(
        self, endpoint: http.Endpoint[http.RequestT, http.ReplyT], arguments: http.RequestT, *, timeout_s: float = 70
    ) -> http.ReplyT:
        """Call an endpoint, for the code that the command shares with the hook."""
        with _explain_outage(self.client.url, self.client.token):
            return self.client.request(endpoint, arguments, timeout_s=timeout_s, retry_for_s=self.retry_for_s)


def cache_project_id(checkout: Checkout) -> None:
    """Read the id from a `teamgraph.toml` in any encoding, on behalf of core and the hook, which read only UTF-8."""
    stated_id(checkout, decode)


@contextmanager
def _explain_outage(url: str, token: str = "") -> Iterator[None]:
    try:
        with explain_delay(url, token):
            yield
    except http.Unreachable as error:
        is_remote = LocalStack().url not in (None, url)
        advice = "Check TEAMGRAPH_URL." if is_remote else "Start it with `teamgraph up --detach`."
        raise http.Unreachable(f"{error.message} {advice}") from error
