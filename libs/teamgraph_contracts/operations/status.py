"""The health of a deployment, and who the caller is."""

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model, NoArguments
from teamgraph_contracts.operation import Access, Operation


class Report(Model):
    problems: list[str] = []
    """What keeps the service from doing its job. With any, it is not ready."""
    notices: list[str] = []
    """What works less well than it should."""
    figures: dict[str, int | float] = {}
    """Each becomes the Prometheus gauge `teamgraph_NAME`."""


class ServiceStatus(Report):
    service: str
    instance: str
    pid: int
    ready: bool


class Status(Model):
    ready: bool
    version: str
    bus_version: str
    services: list[ServiceStatus]
    missing: list[str]


STATUS = Operation(
    name="status",
    service="gateway",
    description="Every running replica of every service, with its problems and backlogs.",
    request=NoArguments,
    reply=Status,
    needs_project=False,
    during_restore=True,
)

WHOAMI = Operation(
    name="whoami",
    service="gateway",
    description="Who the token stands for, and what it is granted.",
    request=NoArguments,
    reply=Caller,
    access=Access.CI,
    needs_project=False,
    during_restore=True,
)
