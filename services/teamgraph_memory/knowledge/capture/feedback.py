"""Records feedback and business rules, and tells the caller what to do next."""

from collections.abc import Collection, Mapping, Sequence

from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.redacting import redacted
from teamgraph_core.errors import Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.capture.deduplication import RuleDeduplicator
from teamgraph_memory.knowledge.model import admission
from teamgraph_memory.knowledge.model.escalation import reach_warning
from teamgraph_memory.knowledge.model.records import BUSINESS_RULE, CHECK_FIELDS, RULE_LABELS, Feedback, Rule
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, distinct, repo_fields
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
        *filter(None, [reach_warning(uow.seen_from(origin.project.id).get(Rule, rule.id))]),
    ]
    return api.Stored(id=rule.id, notices=notices or None)


def record_feedback(
    uow: UnitOfWork, origin: Origin, code: CodeView, request: api.Ingest, cosines_by_title: Mapping[str, Cosines]
) -> api.Ingested:
    dedup = RuleDeduplicator(uow, origin, code)
    if not (request.feedback or request.amends):
        return _amend_rules(dedup, _admitted(dedup, request).rules)
    if request.amends:
        feedback = uow.get(Feedback, request.amends)
    else:
        fields = request.model_dump(include={"source", "role", "feedback"})
        feedback = Feedback(**uow.new("feedback"), **repo_fields(origin.project), **fields)
    dedup.counted = list(feedback.rules)
    common = origin.rule_scope_fields(request.products) | {
        "platforms": distinct(request.platforms),
        "source_name": feedback.source,
        "source_role": feedback.role,
    }
    ids = []
    for stated in _admitted(dedup, request).rules:
        title = stated.title or dedup.find(stated.id or stated.repeat_of or "").title
        fields = {name: getattr(stated, name) for name in ("severity", "scope", "patterns", *CHECK_FIELDS)}
        mention = Rule(**uow.new("rule"), label=RULE_LABELS[stated.type], title=title, **common, **fields)
        ids.append(dedup.add(mention, cosines_by_title.get(stated.title, {}), stated.repeat_of or stated.id).id)
    uow.put(feedback.replace(rules=dedup.counted))
    dedup.notices[:0] = origin.notices(request.products)
    return _reply(dedup, feedback.id, ids)


def _admitted(dedup: RuleDeduplicator, request: api.Ingest) -> api.Ingest:
    """Prove the request's checks, and return it redacted. Raises Invalid or Forbidden."""
    for index, stated in enumerate(request.rules):
        # A check for a stored rule may rely on that rule's globs.
        known = dedup.find(stated.repeat_of) if stated.repeat_of else None
        known = known or (dedup.find(stated.id) if stated.id else dedup.with_title(stated.title))
        paths = stated.paths or (known.paths if known and (stated.checks or stated.forbid or stated.require) else [])
        admission.require_permission(f"rules.{index}", stated.checks, dedup.uow.caller)
        admission.prove(f"rules.{index}", stated.replace(paths=paths), dedup.origin.project)
    return redacted(request)


def _amend_rules(dedup: RuleDeduplicator, rules: Sequence[api.GivenRule]) -> api.Ingested:
    """Merge stored rules and give them checks. Nobody said anything, so only a merged rule's own mention counts."""
    ids, feedback_id = [], ""
    for index, stated in enumerate(rules):
        has_check = any(getattr(stated, name) for name in CHECK_FIELDS)
        if stray := list(stated.model_dump(include={"severity", "scope", "patterns"}, exclude_defaults=True)):
            raise Invalid(
                f"rules.{index}.{stray[0]}: without feedback, only a person changes it: `teamgraph rules edit`."
            )
        if stated.repeat_of:
            rule, feedback_id = _merge(dedup, stated.id or "", dedup.find(stated.repeat_of))
        elif has_check:
            rule = dedup.find(stated.id or "")
        else:
            raise Invalid(f"rules.{index}: give checks for this rule, or repeat_of to merge it into another.")
        if has_check:
            if not KnowledgeScope.of(dedup.origin.project).covers(rule):
                raise Invalid(f"rules.{index}: {rule.id} does not hold in {dedup.origin.project.name}.")
            dedup.counted = [rule.id]
            dedup.give_check(rule, rule.replace(**{name: getattr(stated, name) for name in CHECK_FIELDS}))
        ids.append(rule.id)
    return _reply(dedup, feedback_id, ids)


def _merge(dedup: RuleDeduplicator, duplicate_id: str, known: Rule) -> tuple[Rule, str]:
    """Count the feedback that made a duplicate for the known rule. Return that rule and the feedback's id."""
    uow = dedup.uow
    duplicate = uow.get(Rule, uow.resolve(dedup.origin.project.id, duplicate_id))
    feedback = next((each for each in uow.all(Feedback) if duplicate.id in each.rules), None)
    if duplicate.id == known.id:
        raise Invalid(f"id and repeat_of are both {known.id}. Give the rule that stays as repeat_of.")
    if duplicate.superseded_by != known.id:
        dedup.counted = list(feedback.rules) if feedback else [duplicate.id]
        if duplicate.confidence != "explicit":
            # What an agent only inferred must not escalate anything.
            dedup.counted.append(known.id)
        known = dedup.confirm_repeat(known, dedup.find(duplicate.id), duplicate)
        if feedback:
            uow.put(feedback.replace(rules=dedup.counted))
    return known, feedback.id if feedback else ""


def _reply(dedup: RuleDeduplicator, feedback_id: str, ids: Sequence[str]) -> api.Ingested:
    here = dedup.uow.seen_from(dedup.origin.project.id)
    rules = {id: here.get(Rule, id) for id in ids}
    needs_rules = not (rules or dedup.counted)
    notices = [*dedup.notices, *_next_steps(dedup, rules.values())]
    if needs_rules:
        notices.append(
            f"Only the feedback is stored. Work out the rules in it, and call again with amends={feedback_id!r}."
        )
    return api.Ingested(
        feedback_id=feedback_id,
        rules_created=len(dedup.created),
        rules_repeated=len(dedup.repeated),
        rule_ids=list(rules),
        repeat_details=[
            api.Repeat(rule_id=rule.id, title=rule.title, repeat_count=rule.repeat_count) for rule in dedup.repeated
        ],
        needs_decomposition=needs_rules,
        likely_repeats=dedup.likely_repeats or None,
        notices=distinct(notices) or None,
    )


def _next_steps(dedup: RuleDeduplicator, rules: Collection[Rule]) -> list[str]:
    repeated = {rule.id for rule in dedup.repeated}
    steps = [_standing(rule, is_repeated=rule.id in repeated) for rule in rules]
    if dedup.likely_repeats:
        first = dedup.likely_repeats[0]
        steps.append(
            "If a likely repeat does say the same, merge the two, so that it escalates: call again with only "
            f'rules=[{{"id": "{first.id}", "repeat_of": "{first.repeat_of}"}}].'
        )
    if unchecked := [rule.id for rule in rules if not (rule.has_check or rule.is_gate or rule.declared_in)]:
        steps.append(
            f"No check yet: {', '.join(unchecked)}. If a check can tell what breaks it, call again with only "
            f'rules=[{{"id": "{unchecked[0]}", "paths": [...], "checks": [...]}}], with a bad and a good example. '
            "That is no mention. The reply previews the hits, so you can refine them."
        )
    return list(filter(None, steps))


def _standing(rule: Rule, *, is_repeated: bool) -> str:
    if warning := reach_warning(rule):
        return warning
    if rule.is_gate and not rule.has_check:
        return (
            f"{rule.id} is a CI gate without a check: every change that it covers must address it in a commit trailer. "
            f"A person can give it one: `teamgraph rules edit {rule.id}`."
        )
    if rule.declared_in and is_repeated:
        return f"{rule.id} stays at {rule.level}, as [rules.{rule.declared_as}] of teamgraph.toml has it."
    return f"{rule.id} is a CI gate." if rule.is_gate and is_repeated else ""
