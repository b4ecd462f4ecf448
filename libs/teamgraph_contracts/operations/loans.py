"""Loans: an orchestrator temporarily gets the paths of an offline agent, and the loan is recorded."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import AgentName, Title
from teamgraph_contracts.operation import Operation

MAX_LOAN_MINUTES = 240


class Loan(Model):
    id: int
    borrower: str
    lender: str
    role: str
    """The lender's role, whose paths are lent."""
    reason: str
    since: datetime
    until: datetime
    ended: Literal["expired", "released", "lender_returned"] | None = None


class Loans(Model):
    loans: list[Loan]


class LoanTake(Request):
    lender: AgentName
    reason: Title
    minutes: float = Field(30, gt=0, le=MAX_LOAN_MINUTES)


class LoanRelease(Request):
    lender: AgentName


LOAN_TAKE = Operation(
    name="loan_take",
    service="broker",
    description="Get the paths of an agent that is offline, until it returns or the minutes are up. It is told.",
    request=LoanTake,
    reply=Loan,
    orchestrates=True,
    writes=True,
)

LOAN_RELEASE = Operation(
    name="loan_release",
    service="broker",
    description="End your loan from this agent now. A person ends everyone's.",
    request=LoanRelease,
    reply=Loans,
    orchestrates=True,
    writes=True,
)

LOAN_LIST = Operation(
    name="loan_list",
    service="broker",
    description="Loans, the latest last: for an agent its own, and for a person all.",
    request=NoArguments,
    reply=Loans,
)
