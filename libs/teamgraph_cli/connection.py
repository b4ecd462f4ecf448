"""How a command reaches the deployment."""

from collections.abc import Mapping
from typing import Any, Self

from teamgraph_cli.stalls import reporting_stalls
from teamgraph_core.client import credentials, membership
from teamgraph_core.client.autostart import LocalStack, ensure_running, is_first_time
from teamgraph_core.client.http import Unreachable
from teamgraph_core.errors import NotFound, Unauthenticated
from teamgraph_core.workspace.checkout import Checkout, find_checkout

_RIDE_OUT_RESTART_S = 10.0
_NOT_SET_UP = (
    "You are not logged in, and this machine has no local stack yet. Run `teamgraph init` in your repository, "
    "or join a shared deployment with `teamgraph login URL`."
)


class Connection:
    """A client that brings the local stack back after a reboot, and rides out a service's restart."""

    def __init__(self, checkout: Checkout | None = None, *, as_person: bool = False) -> None:
        """`as_person` ignores `TEAMGRAPH_AGENT` and `TEAMGRAPH_TOKEN`, for what only a person may do."""
        self.checkout = checkout or find_checkout()
        url = credentials.server_url()
        try:
            with reporting_stalls(url):
                self._is_local = ensure_running(url)
                connect = credentials.connect_as_person if as_person else credentials.connect
                self.client = connect(self.checkout)
        except Unreachable as error:
            raise _with_advice(error) from error
        except Unauthenticated as error:
            if is_first_time(url):
                raise Unauthenticated(_NOT_SET_UP) from error
            raise

    @classmethod
    def to_deployment(cls) -> Self:
        """Connect as a person, for work on the whole deployment. The folder's project is neither checked nor needed."""
        connection = cls(as_person=True)
        connection.client.skip_project_check()
        return connection

    def call(self, operation: str, arguments: Mapping[str, Any] | None = None, **options: Any) -> dict[str, Any]:
        """Takes the options of `Client.call`."""
        options.setdefault("retry_for_s", _RIDE_OUT_RESTART_S if self._is_local else 0)
        try:
            with reporting_stalls(self.client.url, self.client.token):
                return self.client.call(operation, arguments, **options)
        except Unreachable as error:
            raise _with_advice(error) from error

    def ensure_project(self) -> dict[str, Any]:
        """Return this checkout's project, which is registered first if it is new. Raises CopiedId."""
        try:
            project = self.call("project_get")
        except NotFound:
            return membership.register(self.client, self.checkout)
        if project["id"] == self.client.project and not project.get("roots"):
            membership.confirm(self.client, self.checkout, project, _RIDE_OUT_RESTART_S)
        return project


def _with_advice(error: Unreachable) -> Unreachable:
    is_joined = LocalStack().url not in (None, credentials.server_url())
    advice = "Check TEAMGRAPH_URL." if is_joined else "Start it with `teamgraph up --detach`."
    return Unreachable(f"{error.message} {advice}")
