"""Signing in to the dashboard."""

from datetime import datetime

from teamgraph_contracts.models import Model, NoArguments
from teamgraph_contracts.operation import Access, Operation


class SignInLink(Model):
    path: str
    """Relative to the gateway's URL. The secret is in the fragment, which browsers keep out of requests."""
    expires: datetime


DASHBOARD_LINK = Operation(
    name="dashboard_link",
    service="gateway",
    description="A link that signs one browser in to the dashboard as you. It works once, within five minutes.",
    request=NoArguments,
    reply=SignInLink,
    access=Access.PERSON,
    needs_project=False,
)
