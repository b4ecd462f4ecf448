"""Records feedback and business rules, and tells the caller what to do next."""

from collections.abc import Collection, Mapping

from teamgraph_contracts.operations import knowledge as api
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.capture.deduplication import RuleDeduplicator
from teamgraph_memory.knowledge.model.records import BUSINESS_RULE, RULE_LABELS, Feedback, Rule
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.knowledge.model.scope import Origin, distinct, repo_fields
from teamgraph_memory.knowledge.model.similarity import Cosines

NEAREST_RULES = 10
"""How many stored rules are compared by meaning with each new one."""


def record_business_rule(uow: UnitOfWork, origin: Origin, code: CodeView, request: api.BusinessRule) -> api.Stored:
    dedup = RuleDeduplicator(uow, origin, code)
    if request.confidence != "explicit":
        # What an agent only infers must not escalate anything.
        dedup.counted = [rule.id for rule in uow.active_rules() if rule.has_title(request.title)]
    fields = request.model_dump(include={"detail", "domain", "confidence"}) | {"title": request.title.strip()}
    mention = Rule(**uow.new("rule"), label=BUSINESS_RULE, **origin.rule_scope_fields(request.products), **fields)
    rule = dedup.add(mention, {})
    notices = [
        *origin.notices(request.products),
        *dedup.notices,
        *(f"It resembles {each.repeat_of}, {each.existing_title!r}." for each in dedup.likely_repeats),
        *(f"It was known. Its count is now {each.repeat_count}: {each.level}." for each in dedup.repeated),
    ]
    return api.Stored(id=rule.id, notices=notices or None)


def record_feedback(
    uow: UnitOfWork, origin: Origin, code: CodeView, request: api.Ingest, cosines_by_title: Mapping[str, Cosines]
) -> api.Ingested:
    if request.amends:
        feedback = uow.get(Feedback, request.amends)
    else:
        fields = request.model_dump(include={"source", "role", "feedback"})
        feedback = Feedback(**uow.new("feedback"), **repo_fields(origin.project), **fields)
    dedup = RuleDeduplicator(uow, origin, code, counted=list(feedback.rules))
    common = origin.rule_scope_fields(request.products) | {
        "platforms": distinct(request.platforms),
        "source_name": feedback.source,
        "source_role": feedback.role,
    }
    rules = {}
    for stated in request.rules:
        fields = stated.model_dump(exclude={"type", "repeat_of"}) | {"title": stated.title.strip()}
        mention = Rule(**uow.new("rule"), label=RULE_LABELS[stated.type], **common, **fields)
        rule = dedup.add(mention, cosines_by_title[stated.title], stated.repeat_of)
        rules[rule.id] = rule
    uow.put(feedback.replace(rules=dedup.counted))
    notices = [*origin.notices(request.products), *dedup.notices, *_next_steps(dedup, feedback.id, rules.values())]
    return api.Ingested(
        feedback_id=feedback.id,
        rules_created=len(dedup.created),
        rules_repeated=len(dedup.repeated),
        rule_ids=list(rules),
        repeat_details=[
            api.Repeat(rule_id=rule.id, title=rule.title, repeat_count=rule.repeat_count) for rule in dedup.repeated
        ],
        needs_decomposition=not dedup.counted,
        likely_repeats=dedup.likely_repeats or None,
        notices=distinct(notices) or None,
    )


def _next_steps(dedup: RuleDeduplicator, feedback_id: str, rules: Collection[Rule]) -> list[str]:
    again = f"call again with amends={feedback_id!r}"
    steps = [f"{rule.id} is a CI gate." for rule in dedup.repeated if rule.is_gate and rule.has_check]
    steps += (
        f"{rule.id} is a CI gate without a check: every change that it covers must address it in a commit trailer. "
        f"A person can narrow it: `teamgraph rules edit {rule.id} --path GLOB --forbid REGEX`."
        for rule in rules
        if rule.is_gate and not rule.has_check
    )
    if not dedup.counted:
        steps.append(f"Only the feedback is stored. Work out the rules in it, and {again}.")
    if dedup.likely_repeats:
        steps.append(f"If a likely repeat does say the same, {again} and that rule's repeat_of, so that it escalates.")
    if unchecked := [rule.id for rule in rules if not (rule.has_check or rule.is_gate)]:
        steps.append(
            f"No check yet: {', '.join(unchecked)}. If a regex can tell a line that breaks it, {again}, "
            "giving the rule paths and forbid or require. The reply previews their hits, so you can refine them."
        )
    return steps
