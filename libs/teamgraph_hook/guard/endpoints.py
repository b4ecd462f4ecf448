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
    old_text: str
    new_text: str
    whole: bool


class Check(TypedDict, total=False):
    edits: list[Edit]
    files: list[str]
    commands: list[list[str]]
    messages: list[str]


class Finding(TypedDict):
    id: str
    kind: str
    check: NotRequired[str]
    gate: bool
    path: str
    line: int
    rule_id: str
    message: str


class Checked(TypedDict):
    findings: list[Finding]
    kinds: NotRequired[list[str]]


def is_in_code(finding: Finding) -> bool:
    """Return whether a finding is about what a line says, and not about a file as a whole or a command."""
    return finding["kind"] == "forbidden" and (finding.get("check") or "line") in ("line", "code", "import")


class OpenRun(TypedDict):
    id: int
    worktree: NotRequired[str]
    waiting_for: NotRequired[list[str]]


class OpenRuns(TypedDict):
    runs: list[OpenRun]


WHOAMI = Endpoint("whoami", NoArguments, Caller)
LOAN_LIST = Endpoint("loan_list", NoArguments, Loans)
RESERVATION_CHECK = Endpoint("reservation_check", ReservationCheck, ReservedPaths)
KNOWLEDGE_CHECK = Endpoint("knowledge_check", Check, Checked)
OPEN_RUNS = Endpoint("workflow", NoArguments, OpenRuns)
