"""Recording decisions and constraints."""

from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.operations.enforcement import Verdict
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.citing import put_citing
from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.reach import Origin, Reach, distinct
from teamgraph_memory.knowledge.records import CONSTRAINT, DECISION, SUPERSEDED, Entry, versioned
from teamgraph_memory.knowledge.resemblance import opposition, paraphrased
from teamgraph_runtime.routes import Call


async def decide(memory: Memory, call: Call, request: api.Decide) -> api.Stored:
    given = {"detail": request.reasoning, "files": request.files, "supersedes": request.supersedes or ""}
    return await _record(memory, call, request, label=DECISION, **given)


async def constrain(memory: Memory, call: Call, request: api.Constrain) -> api.Stored:
    return await _record(memory, call, request, label=CONSTRAINT, detail=request.detail, severity=request.severity)


async def record_verdict(memory: Memory, call: Call, request: Verdict) -> api.Stored:
    reasoning = [
        request.reasoning,
        f"Decided by {request.decided_by} in debate {request.debate}.",
        *(f"Dissent from {each.agent}: {each.position}" for each in request.dissent),
    ]
    decision = api.Decide(title=request.title, reasoning=request.reasoning)
    given = {"detail": "\n".join(reasoning), "files": request.files, "author": request.decided_by}
    return await _record(memory, call, decision, label=DECISION, **given)


def add(draft: Draft, entry: Entry, origin: Origin, code: CodeView) -> api.Stored:
    """Put a new decision or constraint, and say what it repeats or contradicts."""
    if entry.supersedes:
        _supersede(draft, entry)
    peers = [each for each in Reach.of(origin.project).select(draft.entries()) if each.label == entry.label]
    alike = paraphrased(entry.title, peers, {})
    put_citing(draft, entry.replace(resembles=[each.id for each in alike]), code)
    notices = [
        *origin.notices(entry.products),
        *opposition(entry.title, peers),
        *(f"It resembles {each.id}, {each.title!r}." for each in alike),
    ]
    return api.Stored(id=entry.id, notices=notices or None)


async def _record(memory: Memory, call: Call, request: api.Decide | api.Constrain, **given: object) -> api.Stored:
    origin = await Origin.of(memory, call.caller.project)
    code = await memory.code.view(call.caller)
    fields = origin.placed(request.products) | {
        "title": request.title.strip(),
        "confidence": request.confidence,
        "technologies": distinct(map(versioned, request.technologies)),
        **given,
    }

    def record(draft: Draft) -> api.Stored:
        return add(draft, Entry(**draft.new(str(given["label"]).lower()) | fields), origin, code)

    return await memory.library.write(call, record)


def _supersede(draft: Draft, successor: Entry) -> None:
    earlier = draft.get(Entry, successor.supersedes)
    if earlier.label != DECISION:
        raise Invalid(f"{earlier.id} is a {earlier.kind}, which only a person can end, with `teamgraph rules retire`.")
    if earlier.superseded_by:
        raise Conflict(f"{earlier.id} is already superseded by {earlier.superseded_by}. Supersede that one.")
    draft.put(earlier.replace(status=SUPERSEDED, superseded_by=successor.id, valid_until=successor.time))
