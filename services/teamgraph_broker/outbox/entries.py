from typing import Any

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Model
from teamgraph_contracts.operation import Operation, RequestT


class OutboxEntry(Model):
    operation: str
    arguments: dict[str, Any]
    key: str
    """The idempotency key, which every replica sends it under."""


OUTBOX = Table("outbox", OutboxEntry)


def enqueue(tx: Transaction, key: str, operation: Operation[RequestT, Any], request: RequestT) -> None:
    # The time keeps apart two records that have one id, as after a restore from an older backup.
    idempotency_key = f"{key}-{tx.now:%Y%m%d%H%M%S%f}"
    tx.put(OUTBOX, key, OutboxEntry(operation=operation.name, arguments=request.arguments(), key=idempotency_key))
