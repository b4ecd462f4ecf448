"""Recording feedback and business rules, and telling the caller what to do next."""

from collections.abc import Mapping

from teamgraph_contracts.operations import knowledge as api
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.checks import require_usable
from teamgraph_memory.knowledge.hearing import Hearing
from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.preview import previews
from teamgraph_memory.knowledge.reach import Origin, distinct, stamp
from teamgraph_memory.knowledge.records import BUSINESS_RULE, RULE_LABELS, Feedback, Rule
from teamgraph_memory.knowledge.resemblance import Cosines, cosines
from teamgraph_runtime.routes import Call

_NEAREST = 10


async def ingest(memory: Memory, call: Call, request: api.Ingest) -> api.Ingested:
    for given in request.rules:
        require_usable(given.paths, given.forbid, given.require)
    origin = await Origin.of(memory, call.caller.project)
    code = await memory.code.view(call.caller)
    meanings = {given.title: await cosines(memory, given.title, limit=_NEAREST) for given in request.rules}
    reply = await memory.library.write(call, lambda draft: _ingest(Hearing(draft, origin, code), request, meanings))
    if not any(given.paths or given.forbid or given.require for given in request.rules):
        return reply
    knowledge = await memory.library.read()
    shown = await previews(memory, call.caller, [knowledge.get(Rule, id) for id in reply.rule_ids])
    return reply.replace(previews=shown or None)


async def state_rule(memory: Memory, call: Call, request: api.StateRule) -> api.Stored:
    origin = await Origin.of(memory, call.caller.project)
    code = await memory.code.view(call.caller)
    stated = request.model_dump(include={"detail", "domain", "confidence"}) | {"title": request.title.strip()}

    def record(draft: Draft) -> api.Stored:
        placed = origin.placed(origin.rule_products(request.products))
        hearing = Hearing(draft, origin, code)
        if request.confidence != "explicit":
            # What an agent only infers must not escalate anything.
            hearing.heard = [rule.id for rule in draft.rules() if rule.is_titled(request.title)]
        rule = hearing.hear(Rule(**draft.new("rule"), label=BUSINESS_RULE, **placed, **stated), {})
        notices = [
            *origin.notices(request.products),
            *hearing.notices,
            *(f"It resembles {each.repeat_of}, {each.existing_title!r}." for each in hearing.likely_repeats),
            *(f"It was known. Its count is now {each.repeat_count}: {each.level}." for each in hearing.repeated),
        ]
        return api.Stored(id=rule.id, notices=notices or None)

    return await memory.library.write(call, record)


def _ingest(hearing: Hearing, request: api.Ingest, meanings: Mapping[str, Cosines]) -> api.Ingested:
    draft, origin = hearing.draft, hearing.origin
    if request.amends:
        feedback = draft.get(Feedback, request.amends)
    else:
        said = request.model_dump(include={"source", "role", "feedback"})
        feedback = Feedback(**draft.new("feedback"), **stamp(origin.project), **said)
    hearing.heard = list(feedback.rules)
    shared = origin.placed(origin.rule_products(request.products)) | {
        "platforms": distinct(request.platforms),
        "source_name": feedback.source,
        "source_role": feedback.role,
    }
    rules = {}
    for given in request.rules:
        own = given.model_dump(exclude={"type", "repeat_of"}) | {"title": given.title.strip()}
        mention = Rule(**draft.new("rule"), label=RULE_LABELS[given.type], **shared, **own)
        rule = hearing.hear(mention, meanings[given.title], given.repeat_of)
        rules[rule.id] = rule
    draft.put(feedback.replace(rules=hearing.heard))
    notices = [*origin.notices(request.products), *hearing.notices, *_next_steps(hearing, feedback.id, rules)]
    return api.Ingested(
        feedback_id=feedback.id,
        rules_created=len(hearing.created),
        rules_repeated=len(hearing.repeated),
        rule_ids=list(rules),
        repeat_details=[
            api.Repeat(rule_id=rule.id, title=rule.title, repeat_count=rule.repeat_count) for rule in hearing.repeated
        ],
        needs_decomposition=not hearing.heard,
        likely_repeats=hearing.likely_repeats or None,
        notices=distinct(notices) or None,
    )


def _next_steps(hearing: Hearing, feedback_id: str, rules: Mapping[str, Rule]) -> list[str]:
    again = f"call again with amends={feedback_id!r}"
    steps = [f"{rule.id} is a CI gate." for rule in hearing.repeated if rule.is_gate and rule.has_check]
    steps += (
        f"{rule.id} is a CI gate without a check: every change that it covers must address it in a commit trailer. "
        f"A person can narrow it: `teamgraph rules edit {rule.id} --path GLOB --forbid REGEX`."
        for rule in rules.values()
        if rule.is_gate and not rule.has_check
    )
    if not hearing.heard:
        steps.append(f"Only the feedback is stored. Work out the rules in it, and {again}.")
    if hearing.likely_repeats:
        steps.append(f"If a likely repeat does say the same, {again} and that rule's repeat_of, so that it escalates.")
    if unchecked := [rule.id for rule in rules.values() if not (rule.has_check or rule.is_gate)]:
        steps.append(
            f"No check yet: {', '.join(unchecked)}. If a regex can tell a line that breaks it, {again}, "
            "giving the rule paths and forbid or require. The reply previews their hits, so you can refine them."
        )
    return steps
