"""Reads and registers a checkout's project."""

from dataclasses import replace
from datetime import datetime
from typing import Any, cast

from teamgraph_cli.calls import as_received
from teamgraph_cli.connection import RESTART_S, Connection
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operation import Operation, RequestT
from teamgraph_contracts.operations import projects
from teamgraph_core.client import membership
from teamgraph_core.errors import NotFound


class Project(projects.ProjectSummary):
    """A project as a client reads it. A newer deployment's policy may have keys that our `Policy` would refuse."""

    roots: list[str] = []
    policy: dict[str, Any]
    applied: datetime | None = None
    notices: list[str] | None = None
    """After `apply`: what became of the rules under `[rules]`."""


def _for_client(operation: Operation[RequestT, Any]) -> Operation[RequestT, Project]:
    return cast(Operation[RequestT, Project], replace(operation, reply=Project))


PROJECT_GET = _for_client(projects.PROJECT_GET)
POLICY_APPLY = _for_client(projects.POLICY_APPLY)


def ensure_project(connection: Connection) -> Project:
    """Return the checkout's project, which is registered first if it is new. Raises CopiedId."""
    client, checkout = connection.client, connection.checkout
    try:
        project = connection.call(PROJECT_GET, NoArguments())
    except NotFound:
        return Project.model_validate(membership.register(client, checkout))
    if project.id == client.project and not project.roots:
        membership.confirm(client, checkout, as_received(project), RESTART_S)
    return project
