"""Tells what memory holds of sessions, in any lane, so that an import neither repeats nor revives one."""

from typing import get_args

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.conversations import SessionStatus
from teamgraph_contracts.policy.lanes import SHARED, private_lane
from teamgraph_memory.store.port import GraphStore, Node


async def statuses(store: GraphStore, caller: Caller, sessions: list[str]) -> dict[str, SessionStatus]:
    """Return the status of each session that is known. Of one in several lanes, the strictest counts."""
    found: dict[str, SessionStatus] = {}
    for label in ("Session", "ForgottenSession"):
        for node in await store.find(caller.project, label, {"session": sessions}):
            name, status = node.props["session"], _status(node, caller)
            found[name] = min(status, found.get(name, status), key=get_args(SessionStatus).index)
    return found


def _status(node: Node, caller: Caller) -> SessionStatus:
    if node.label == "ForgottenSession":
        return "forgotten"
    if node.props.get("author") == caller.name and node.props["lane"] == SHARED:
        return "shared"
    return "private" if node.props["lane"] == private_lane(caller.name) else "captured"
