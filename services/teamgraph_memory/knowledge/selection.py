"""The rules that apply to a piece of work, before it is built and before it is reviewed."""

from collections.abc import Sequence
from dataclasses import dataclass

from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations import knowledge_guarding as api
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.checks import selects
from teamgraph_memory.knowledge.escalation import severity_rank, weight
from teamgraph_memory.knowledge.library import Knowledge
from teamgraph_memory.knowledge.reach import Reach, all_projects, folded, product_names, reach_of
from teamgraph_memory.knowledge.records import Rule
from teamgraph_memory.knowledge.resemblance import bearing, cosines
from teamgraph_memory.knowledge.views import shown_rule
from teamgraph_memory.knowledge.wording import subject
from teamgraph_runtime.routes import Call

MOST_RULES = 30
"""Besides the gates, which are never left out."""


@dataclass(frozen=True)
class _Selection:
    rules: list[Rule]
    """Those that bear most on the work come first."""
    left_out: int | None
    notices: list[str] | None


async def guard(memory: Memory, call: Call, request: api.Guard) -> api.Guarded:
    found = await _select(memory, call, request, request.patterns)
    ordered = sorted(found.rules, key=lambda rule: (-rule.repeat_count, severity_rank(rule.severity)))
    return api.Guarded(
        rules=list(map(shown_rule, ordered)),
        repeated_warnings=[shown_rule(rule) for rule in ordered if rule.is_repeated],
        total=len(ordered),
        left_out=found.left_out,
        notices=found.notices,
    )


async def review(memory: Memory, call: Call, request: api.Review) -> api.Reviewed:
    found = await _select(memory, call, request, ())
    ordered = sorted(found.rules, key=weight)
    return api.Reviewed(
        applicable_rules=list(map(shown_rule, ordered)),
        total_applicable=len(ordered),
        ci_gates=[shown_rule(rule) for rule in ordered if rule.is_gate],
        left_out=found.left_out,
        notices=found.notices,
    )


def within_budget(rules: Sequence[Rule], bearings: dict[str, float]) -> list[Rule]:
    """Every gate, and then the rules that matter most to the work."""
    ordered = sorted(rules, key=lambda rule: (not rule.is_gate, not rule.is_repeated, -bearings[rule.id], weight(rule)))
    return ordered[: MOST_RULES + sum(rule.is_gate for rule in rules)]


async def _select(memory: Memory, call: Call, request: api.Review, patterns: Sequence[str]) -> _Selection:
    holding, notices = await _holding(memory, call, await memory.library.read(), request)
    files = request.files_changed
    holding = [rule for rule in holding if not files or any(selects(rule, path) for path in files)]
    meaning = await cosines(memory, request.description) if holding else {}
    work = frozenset().union(*map(subject, [request.description, *patterns, *files]))
    bearings = {rule.id: bearing(rule, work, meaning) + bool(files and rule.paths) for rule in holding}
    is_filtered = bool(request.products or request.platforms or patterns)

    def applies(rule: Rule) -> bool:
        if rule.is_gate or rule.is_global or bearings[rule.id]:
            return True
        if patterns and rule.patterns:
            return bool(folded(patterns) & folded(rule.patterns))
        # Whoever names a filter asks for all that passes it. Otherwise the description is the filter.
        return is_filtered or rule.is_repeated

    rules = within_budget(list(filter(applies, holding)), bearings)
    return _Selection(rules, len(holding) - len(rules) or None, notices or None)


async def _holding(
    memory: Memory, call: Call, knowledge: Knowledge, request: api.Review
) -> tuple[list[Rule], list[str]]:
    here = await reach_of(memory, call.caller)
    if not request.products:
        return here.on(request.platforms).select(knowledge.rules()), []
    projects = await all_projects(memory)
    named = Reach.of_products(request.products, projects).on(request.platforms)

    def holds_anyway(rule: Rule) -> bool:
        """Naming a product hides neither this repository's own rules nor the gates that its CI will apply."""
        is_own = not rule.products or (rule.is_gate and bool(here.products & folded(rule.products)))
        return is_own and here.on(request.platforms).covers(rule)

    known = product_names(knowledge, projects)
    unknown = [name for name in request.products if name.casefold() not in folded(known)]
    notices = [f"Nothing is known of a product {name!r}.{suggest(name, known)}" for name in unknown]
    return [rule for rule in knowledge.rules() if named.covers(rule) or holds_anyway(rule)], notices
