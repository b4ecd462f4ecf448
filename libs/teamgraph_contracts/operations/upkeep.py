"""What the maintenance cycle asks of memory and the broker. Each is safe to repeat."""

from datetime import datetime
from typing import Literal

from teamgraph_contracts.models import Empty, Model, Request
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.maintenance import Findings

Chore = Literal[
    "files",
    "leftovers",
    "activity",
    "receipts",
    "links",
    "mentions",
    "secrets",
    "entries",
    "orphans",
    "vectors",
    "store",
    "quality",
    "probe",
]


class MemoryUpkeep(Request):
    chore: Chore
    after: str = ""
    """The `next` of the page before."""
    active_since: datetime
    """The activity of sessions that have been idle since before then expires."""


class Page(Model):
    findings: Findings
    next: str | None = None
    """Absent on the last page."""


MEMORY_UPKEEP = Operation(
    name="memory_upkeep",
    service="memory",
    description="Do one page of a chore on a project's graph: so little that no search waits long for it.",
    request=MemoryUpkeep,
    reply=Page,
    access=Access.SERVICE,
    timeout_s=120,
)


class HistoryExpire(Request):
    before: datetime


HISTORY_EXPIRE = Operation(
    name="history_expire",
    service="broker",
    description="Forget old mail, channel posts and finished work. Whatever is unread or open stays.",
    request=HistoryExpire,
    reply=Findings,
    access=Access.SERVICE,
    writes=True,
)


class HistoryRedact(Request):
    after: str = ""
    """The `next` of the page before."""


HISTORY_REDACT = Operation(
    name="history_redact",
    service="broker",
    description="Redact one page of a project's mail, posts and work. The last page drops the log's earlier entries.",
    request=HistoryRedact,
    reply=Page,
    access=Access.SERVICE,
    writes=True,
    timeout_s=120,
)


class RequestsWithdraw(Request):
    ids: list[int]


REQUESTS_WITHDRAW = Operation(
    name="requests_withdraw",
    service="broker",
    description="Close requests of a service that need no response any more, and acknowledge the service's mail.",
    request=RequestsWithdraw,
    reply=Empty,
    access=Access.SERVICE,
    writes=True,
)
