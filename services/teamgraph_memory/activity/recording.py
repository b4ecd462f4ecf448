"""Turns what a session did into counted edges.

Files that were edited together meet in their session. An edge between them would have no lane, and would not expire.
"""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.activity import ActivityRecord, Recorded
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node

ACTIVITY_EDGES = ("READ", "EDITED", "RAN")
_MAX_COMMAND_CHARS = 2000


async def prepare_record(
    store: GraphStore, code: CodeView, caller: Caller, request: ActivityRecord
) -> tuple[Commit, Recorded]:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    session = Session(caller.project, caller.lane_to_write(request.lane), request.session)
    node = (await store.get([session.id])).get(session.id) or session.new_node(caller, now)
    commands = [_command_node(session, text) for text in request.commands if text.strip()]
    counts = Counter(("RAN", command.id) for command in commands)
    for type, paths in (("READ", request.read), ("EDITED", request.edited)):
        counts.update((type, file_id) for path in paths if (file_id := code.file_id(path)))
    for edge in await store.edges([session.id], "out", ACTIVITY_EDGES):
        if (edge.type, edge.target) in counts:
            counts[edge.type, edge.target] += edge.props["count"]
    commit = Commit(
        caller.project,
        nodes=[replace(node, props={**node.props, "active": now}), *commands],
        edges=[Edge(session.id, type, id, {"count": count, "time": now}) for (type, id), count in counts.items()],
        expect={node.id: node.version},
    )
    return commit, Recorded()


def _command_node(session: Session, text: str) -> Node:
    command = text.strip()[:_MAX_COMMAND_CHARS]
    id = f"command:{digest(f'{session.project}/{session.lane}/{command}')[:20]}"
    return Node(id, "Command", {"command": command, "lane": session.lane})
