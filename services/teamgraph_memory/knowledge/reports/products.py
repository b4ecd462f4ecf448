"""How products connect, and which products and rules a change to one may affect."""

from collections.abc import Iterator, Sequence

from teamgraph_contracts.operations import knowledge_reports as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.rules import MappedProduct, ProductMap, Relation
from teamgraph_memory.knowledge.enforcement.selection import top_rules
from teamgraph_memory.knowledge.model.repository import Knowledge, KnowledgeRepository
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, product_names, resolve_product
from teamgraph_memory.knowledge.model.similarity import relevance, rule_cosines
from teamgraph_memory.knowledge.model.titles import content_terms
from teamgraph_memory.search.engine import SearchEngine


async def impact(
    repository: KnowledgeRepository, projects: Sequence[Project], engine: SearchEngine, request: api.Impact
) -> api.ImpactReport:
    knowledge = await repository.read()
    start = resolve_product(request.product, product_names(knowledge, projects))
    connected = list(_connected(start, await _relations(repository, knowledge), request.hops))
    adjacent = KnowledgeScope.of_products([start, *(each.name for each in connected if each.hops == 1)], projects)
    reachable = KnowledgeScope.of_products([start, *(each.name for each in connected)], projects)
    in_scope = reachable.with_platforms([request.platform] if request.platform else []).select(knowledge.active_rules())
    cosines = await rule_cosines(engine, request.change) if in_scope else {}
    scores = {rule.id: relevance(rule, content_terms(request.change), cosines) for rule in in_scope}
    # Further away than one hop, a rule is at risk only if the change is about its subject.
    at_risk = top_rules([rule for rule in in_scope if rule.is_gate or scores[rule.id] or adjacent.owns(rule)], scores)
    return api.ImpactReport(
        directly_affected=start,
        connected_products=connected,
        rules_at_risk=[api.RuleAtRisk(**rule.model_dump()) for rule in at_risk],
        left_out=len(in_scope) - len(at_risk) or None,
    )


async def product_map(repository: KnowledgeRepository, projects: Sequence[Project]) -> ProductMap:
    knowledge, products = await repository.read(), []
    for name in sorted(product_names(knowledge, projects), key=str.casefold):
        rules = KnowledgeScope.of_products([name], projects).select(knowledge.active_rules())
        products.append(MappedProduct(name=name, rules=len(rules), gates=sum(1 for rule in rules if rule.is_gate)))
    return ProductMap(products=products, relations=await _relations(repository, knowledge))


async def _relations(repository: KnowledgeRepository, knowledge: Knowledge) -> list[Relation]:
    names, relations = knowledge.products(), []
    for edge in await repository.product_edges(knowledge):
        defaults = {"from": names[edge.source], "to": names[edge.target], "relationship": edge.type, "detail": ""}
        relations.append(Relation.model_validate({**defaults, **edge.props}))
    return relations


def _connected(start: str, relations: Sequence[Relation], max_hops: int) -> Iterator[api.ConnectedProduct]:
    """Yield each reachable product once, breadth first, following relationships in both directions."""
    seen, frontier = {start}, {start}
    for hops in range(1, max_hops + 1):
        reached = set()
        for each in relations:
            for name, via, end in ((each.source, each.to, "from"), (each.to, each.source, "to")):
                if via in frontier and name not in seen:
                    seen.add(name)
                    reached.add(name)
                    fields = each.model_dump(include={"relationship", "detail"})
                    yield api.ConnectedProduct(**fields | {"name": name, "hops": hops, "via": via, "direction": end})
        frontier = reached
