"""The operations that the guard calls, beside `project_get`."""

from typing import NotRequired, TypedDict

from teamgraph_core.client.endpoints import NoArguments
from teamgraph_core.client.http import Endpoint


class Caller(TypedDict):
    name: str
    role: str


class Loan(TypedDict):
    lender: str
    role: str
    ended: NotRequired[str]


class Loans(TypedDict):
    loans: list[Loan]


class ReservationCheck(TypedDict):
    paths: list[str]


class ReservedPaths(TypedDict, total=False):
    refusal: str
    globs: list[str]


class Edit(TypedDict):
    path: str
    new_text: str


class Check(TypedDict):
    edits: list[Edit]


class Finding(TypedDict):
    kind: str
    gate: bool
    path: str
    message: str


class Checked(TypedDict):
    findings: list[Finding]


WHOAMI = Endpoint("whoami", NoArguments, Caller)
LOAN_LIST = Endpoint("loan_list", NoArguments, Loans)
RESERVATION_CHECK = Endpoint("reservation_check", ReservationCheck, ReservedPaths)
KNOWLEDGE_CHECK = Endpoint("knowledge_check", Check, Checked)
