"""The operations on experts' findings.

An `Expert` node holds the totals. An `Investigation` is searchable in its lane, and its `Step`s are not.
"""

from teamgraph_contracts.models import Empty
from teamgraph_contracts.operations import investigations as api
from teamgraph_contracts.operations.experts import Cleared, Domain, SessionInfo
from teamgraph_memory.context import Memory
from teamgraph_memory.persistence.writes import transact
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_MAX_LATEST = 8
_CLEAR_BATCH_SIZE = 20


@routes.handle(api.INVESTIGATION_SAVE)
async def save(memory: Memory, call: Call, request: api.InvestigationSave) -> Empty:
    return await transact(memory.store, lambda: _prepare_save(memory.store, call, request))


@routes.handle(api.INVESTIGATION_FINDINGS)
async def findings(memory: Memory, call: Call, request: api.FindingsGet) -> api.Findings:
    expert = await _expert(memory.store, call, request.domain)
    latest = expert.props["latest"] if expert else []
    found = {
        node.id: api.Finding.model_validate_json(node.props["finding"])
        for node in (await memory.store.get([*request.ids, *latest])).values()
        if node.label == "Investigation" and node.props["parent"] == _expert_id(call, request.domain)
    }
    return api.Findings(
        asked_for=[found[id] for id in request.ids if id in found], latest=[found[id] for id in latest if id in found]
    )


@routes.handle(api.INVESTIGATION_STEPS)
async def steps(memory: Memory, call: Call, request: api.StepsGet) -> api.Steps:
    nodes = await memory.store.find(call.caller.project, "Step", {"parent": request.id})
    return api.Steps(steps=[api.Step.model_validate(node.props) for node in nodes])


@routes.handle(api.INVESTIGATION_TOTALS)
async def totals(memory: Memory, call: Call, request: Domain) -> SessionInfo:
    return _totals(await _expert(memory.store, call, request.domain), request.domain)


@routes.handle(api.INVESTIGATION_CLEAR)
async def clear(memory: Memory, call: Call, request: Domain) -> Cleared:
    project, expert, cleared = call.caller.project, _expert_id(call, request.domain), 0
    while batch := await memory.store.find(project, "Investigation", {"parent": expert}, limit=_CLEAR_BATCH_SIZE):
        their_steps = await memory.store.find(project, "Step", {"parent": [node.id for node in batch]})
        await memory.store.commit(Commit(project, delete_nodes=[node.id for node in (*batch, *their_steps)]))
        cleared += len(batch)
    await memory.store.commit(Commit(project, delete_nodes=[expert]))
    return Cleared(questions=cleared)


def _expert_id(call: Call, domain: str) -> str:
    return f"expert:{call.caller.project}:{domain}"


async def _expert(store: GraphStore, call: Call, domain: str) -> Node | None:
    id = _expert_id(call, domain)
    return (await store.get([id])).get(id)


def _totals(expert: Node | None, domain: str) -> SessionInfo:
    return SessionInfo.model_validate_json(expert.props["totals"]) if expert else SessionInfo(domain=domain)


async def _prepare_save(store: GraphStore, call: Call, request: api.InvestigationSave) -> tuple[Commit | None, Empty]:
    finding, expert_id = request.finding, _expert_id(call, request.domain)
    stored = await store.get([expert_id, finding.id])
    if finding.id in stored:
        return None, Empty()
    expert = stored.get(expert_id)
    before = _totals(expert, request.domain)
    after = before.replace(
        questions=before.questions + 1,
        messages=before.messages + len(request.steps) + 2,
        last_used=finding.time,
        usage=before.usage + finding.usage,
    )
    latest = [finding.id, *(expert.props["latest"] if expert else [])][:_MAX_LATEST]
    investigation = {
        "kind": "note",
        "lane": api.expert_lane(request.domain),
        "text": f"{finding.question}\n\n{finding.answer}",
        "time": finding.time.isoformat(timespec="seconds"),
        "parent": expert_id,
        "finding": finding.to_json().decode(),
    }
    step_nodes = [
        Node(f"{finding.id}:{number:04}", "Step", {"parent": finding.id, **step.to_wire()})
        for number, step in enumerate(request.steps)
    ]
    commit = Commit(
        call.caller.project,
        nodes=[
            Node(expert_id, "Expert", {"domain": request.domain, "totals": after.to_json().decode(), "latest": latest}),
            Node(finding.id, "Investigation", investigation),
            *step_nodes,
        ],
        edges=[Edge(finding.id, "MADE_BY", expert_id), *(Edge(step.id, "STEP_OF", finding.id) for step in step_nodes)],
        expect={expert_id: expert.version if expert else 0, finding.id: 0},
    )
    return commit, Empty()
