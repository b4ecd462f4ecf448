"""Turns what a session did into counted edges.

Files that were edited together meet in their session. An edge between them would have no lane, and would not expire.
"""

from collections import Counter
from datetime import UTC, datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.activity import ActivityRecord
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node

_LONGEST_COMMAND = 2000
_KEYS_KEPT = 50

Use = tuple[str, str]
"""An edge's type and target."""


async def record(store: GraphStore, code: CodeView, caller: Caller, key: str, request: ActivityRecord) -> None:
    """Raises PreconditionFailed when the session changed meanwhile."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    session = Session(caller.project, caller.lane_to_write(request.lane), request.session)
    node = (await store.get([session.id])).get(session.id) or session.new_node(caller, now)
    if key in (keys := node.props.get("activity_keys", [])):
        return
    commands = [_command(session, text) for text in request.commands if text.strip()]
    uses = Counter([*_file_uses(code, request), *(("RAN", command.id) for command in commands)])
    stored = await store.edges([session.id], "out", ["READ", "EDITED", "RAN"])
    known = {(edge.type, edge.target): edge.props["count"] for edge in stored}
    edges = [Edge(session.id, *use, {"count": known.get(use, 0) + count, "time": now}) for use, count in uses.items()]
    active = Node(node.id, node.label, {**node.props, "active": now, "activity_keys": [*keys, key][-_KEYS_KEPT:]})
    await store.commit(Commit(caller.project, nodes=[active, *commands], edges=edges, expect={node.id: node.version}))


def _file_uses(code: CodeView, request: ActivityRecord) -> list[Use]:
    named = [*(("READ", path) for path in request.read), *(("EDITED", path) for path in request.edited)]
    return [(kind, file) for kind, path in named if (file := code.file_id(path))]


def _command(session: Session, text: str) -> Node:
    command = text.strip()[:_LONGEST_COMMAND]
    id = f"command:{digest(f'{session.project}/{session.lane}/{command}')[:20]}"
    return Node(id, "Command", {"command": command, "lane": session.lane})
