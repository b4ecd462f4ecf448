"""Selects the rules that apply to a piece of work, before it is built and before it is reviewed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from teamgraph_checks.scope import in_globs
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations import knowledge_guarding as api
from teamgraph_memory.knowledge.model.escalation import priority, severity_rank
from teamgraph_memory.knowledge.model.records import Rule
from teamgraph_memory.knowledge.model.repository import Knowledge
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, casefolded, product_names
from teamgraph_memory.knowledge.model.similarity import relevance, rule_cosines
from teamgraph_memory.knowledge.model.titles import content_terms
from teamgraph_memory.knowledge.model.views import rule_fields
from teamgraph_memory.search.engine import SearchEngine

_MAX_RULES = 30
"""Gates do not count towards this, and are never left out."""


@dataclass(frozen=True)
class _Selection:
    rules: list[Rule]
    left_out: int | None
    notices: list[str] | None


async def guard(knowledge: Knowledge, origin: Origin, engine: SearchEngine, request: api.Guard) -> api.GuardReport:
    found = await _select(knowledge, origin, engine, request, request.patterns)
    rules = sorted(found.rules, key=lambda rule: (-rule.repeat_count, severity_rank(rule.severity)))
    return api.GuardReport(
        rules=_to_api(rules),
        repeated_warnings=_to_api(rule for rule in rules if rule.is_repeated),
        total=len(rules),
        left_out=found.left_out,
        notices=found.notices,
    )


async def review(knowledge: Knowledge, origin: Origin, engine: SearchEngine, request: api.Review) -> api.ReviewReport:
    found = await _select(knowledge, origin, engine, request, ())
    rules = sorted(found.rules, key=priority)
    return api.ReviewReport(
        applicable_rules=_to_api(rules),
        total_applicable=len(rules),
        ci_gates=_to_api(rule for rule in rules if rule.is_gate),
        left_out=found.left_out,
        notices=found.notices,
    )


def top_rules(rules: Sequence[Rule], scores: dict[str, float]) -> list[Rule]:
    """Return every gate, and then a bounded number of the repeated and the most relevant rules."""
    ranked = sorted(rules, key=lambda rule: (not rule.is_gate, not rule.is_repeated, -scores[rule.id], priority(rule)))
    return ranked[: _MAX_RULES + sum(1 for rule in rules if rule.is_gate)]


async def _select(
    knowledge: Knowledge, origin: Origin, engine: SearchEngine, request: api.Review, patterns: Sequence[str]
) -> _Selection:
    in_scope, notices = _rules_in_scope(knowledge, origin, request)
    files = request.files_changed
    candidates = [rule for rule in in_scope if not files or any(in_globs(path, rule.paths) for path in files)]
    cosines = await rule_cosines(engine, request.description) if candidates else {}
    terms = frozenset().union(*map(content_terms, [request.description, *patterns, *files]))
    scores = {rule.id: relevance(rule, terms, cosines) + (1 if files and rule.paths else 0) for rule in candidates}
    is_filtered = bool(request.products or request.platforms or patterns)

    def applies(rule: Rule) -> bool:
        if rule.is_gate or rule.is_global or scores[rule.id] > 0:
            return True
        if patterns and rule.patterns:
            return bool(casefolded(patterns) & casefolded(rule.patterns))
        # A caller who gives a filter gets every rule that passes it. Otherwise the description is the filter.
        return is_filtered or rule.is_repeated

    rules = top_rules(list(filter(applies, candidates)), scores)
    return _Selection(rules, len(candidates) - len(rules) or None, notices or None)


def _rules_in_scope(knowledge: Knowledge, origin: Origin, request: api.Review) -> tuple[list[Rule], list[str]]:
    """Return the rules of the named products, or else of this project, with a notice for each unknown product."""
    here = KnowledgeScope.of(origin.project).with_platforms(request.platforms)
    if not request.products:
        return here.select(knowledge.active_rules()), []
    named = KnowledgeScope.of_products(request.products, origin.projects).with_platforms(request.platforms)

    def applies_anyway(rule: Rule) -> bool:
        # Naming a product hides neither this repository's own rules nor the gates that its CI will apply.
        is_own = not rule.products or (rule.is_gate and bool(here.products & casefolded(rule.products)))
        return is_own and here.covers(rule)

    known = product_names(knowledge, origin.projects)
    unknown = [name for name in request.products if name.casefold() not in casefolded(known)]
    notices = [f"Nothing is known of a product {name!r}.{suggest(name, known)}" for name in unknown]
    return [rule for rule in knowledge.active_rules() if named.covers(rule) or applies_anyway(rule)], notices


def _to_api(rules: Iterable[Rule]) -> list[api.Rule]:
    return [api.Rule(**rule_fields(rule)) for rule in rules]
