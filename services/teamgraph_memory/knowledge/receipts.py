"""A write leaves its reply in a receipt, so that a retry gets that reply and changes nothing."""

from datetime import UTC, datetime, timedelta

from teamgraph_contracts.models import Model
from teamgraph_memory.store.port import Node

RECEIPT = "Receipt"
ID_PREFIX = "receipt-"
_KEPT = timedelta(days=7)


def receipt(id: str, reply: Model) -> Node:
    return Node(id, RECEIPT, {"reply": reply.to_json().decode(), "time": datetime.now(UTC).isoformat()})


def has_expired(stored: Node) -> bool:
    return str(stored.props.get("time", "")) < (datetime.now(UTC) - _KEPT).isoformat()
