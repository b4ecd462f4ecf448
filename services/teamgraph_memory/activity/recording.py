"""Turns what a session did into counted edges.

Files that were edited together are linked only through their session: a direct edge would have no lane or expiry.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from teamgraph_contracts.operations.activity import ActivityRecord, Recorded
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.recaps.recording import with_activity
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node
from teamgraph_runtime.routes import Call

ACTIVITY_EDGES = ("READ", "EDITED", "RAN")
_MAX_COMMAND_CHARS = 2000
_MAX_KEYS = 50


async def prepare_record(
    store: GraphStore, code: CodeView, call: Call, request: ActivityRecord
) -> tuple[Commit | None, Recorded]:
    """Prepare the commit that adds to the counts.

    Hooks send this too often for a receipt each, so the session's node keeps the keys of its latest calls.
    """
    not_indexed = [path for path in dict.fromkeys([*request.read, *request.edited]) if not code.file_id(path)]
    reply = Recorded(not_indexed=not_indexed or None)
    caller, now = call.caller, datetime.now(UTC).isoformat(timespec="seconds")
    session = Session(caller.project, caller.lane_to_write(request.lane), request.session)
    node = (await store.get([session.id])).get(session.id) or session.new_node(caller, now)
    if call.key in (keys := node.props.get("activity_keys", [])):
        return None, reply
    commands = [_command_node(session, text) for text in request.commands if text.strip()]
    counts = Counter(("RAN", command.id) for command in commands)
    for type, paths in (("READ", request.read), ("EDITED", request.edited)):
        counts.update((type, file_id) for path in paths if (file_id := code.file_id(path)))
    for edge in await store.edges([session.id], "out", ACTIVITY_EDGES):
        if (edge.type, edge.target) in counts:
            counts[edge.type, edge.target] += edge.props["count"]
    props = {**node.props, "active": now, "activity_keys": [*keys, call.key][-_MAX_KEYS:]}
    commit = Commit(
        caller.project,
        nodes=[replace(node, props=props), *commands],
        edges=[Edge(session.id, type, id, {"count": count, "time": now}) for (type, id), count in counts.items()],
        expect={node.id: node.version},
    )
    return await with_activity(store, caller, session, request, commit), reply


async def exclusive_commands(store: GraphStore, session_ids: Sequence[str]) -> list[Node]:
    """Return the commands that these sessions ran and no other did."""
    commands = await store.get([edge.target for edge in await store.edges(session_ids, "out", ["RAN"])])
    runs = await store.edges(list(commands), "in", ["RAN"])
    shared = {run.target for run in runs if run.source not in session_ids}
    return [command for command in commands.values() if command.id not in shared]


def _command_node(session: Session, text: str) -> Node:
    command = text.strip()[:_MAX_COMMAND_CHARS]
    id = f"command:{digest(f'{session.project}/{session.lane}/{command}')[:20]}"
    return Node(id, "Command", {"command": command, "lane": session.lane})
