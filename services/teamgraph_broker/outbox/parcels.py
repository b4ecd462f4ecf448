"""The outbox. A rule puts a call in it, so the call is stored if and only if the rule's changes are."""

from typing import Any

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Model
from teamgraph_contracts.operation import Operation, RequestT


class Parcel(Model):
    operation: str
    arguments: dict[str, Any]
    key: str
    """Every replica sends it under this key, so it takes effect once."""


OUTBOX = Table("outbox", Parcel)


def send_later(transaction: Transaction, name: str, operation: Operation[RequestT, Any], request: RequestT) -> None:
    # The time keeps apart two records that have one number, as after a restore from an older backup.
    key = f"{name}-{transaction.now:%Y%m%d%H%M%S%f}"
    transaction.put(OUTBOX, name, Parcel(operation=operation.name, arguments=request.arguments(), key=key))
