"""How products connect, and how far a change to one may be felt."""

from collections.abc import Iterator, Sequence

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import knowledge_reports as api
from teamgraph_contracts.operations.knowledge import Relate, Related
from teamgraph_contracts.operations.rules import MappedProduct, ProductMap, Relation
from teamgraph_core.errors import Invalid
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.library import Draft, Knowledge, now
from teamgraph_memory.knowledge.reach import Reach, all_projects, known_product, product_names
from teamgraph_memory.knowledge.records import product
from teamgraph_memory.knowledge.resemblance import bearing, cosines
from teamgraph_memory.knowledge.selection import within_budget
from teamgraph_memory.knowledge.wording import subject
from teamgraph_memory.store.port import Edge
from teamgraph_runtime.routes import Call

RELATES_TO = "RELATES_TO"
RELATIONSHIPS = (RELATES_TO, "DEPENDS_ON", "COMMUNICATES_WITH")
"""The last two come only from an import."""


async def relate(memory: Memory, call: Call, request: Relate) -> Related:
    source, target = product(request.source), product(request.to)
    if source.id == target.id:
        raise Invalid("from and to name the same product. Give the two products that connect.")
    earlier = {edge.target: edge for edge in await memory.store.edges([source.id], "out", [RELATES_TO])}.get(target.id)
    replaced = earlier.props.get("relationship") if earlier else None

    def record(draft: Draft) -> Related:
        props = request.model_dump(include={"relationship", "detail"}) | {
            "date": now()[:10],
            "author": call.caller.name,
        }
        draft.link([Edge(source.id, RELATES_TO, target.id, props)], [source, target])
        return Related(replaced=None if replaced == request.relationship else replaced)

    return await memory.library.write(call, record)


async def impact(memory: Memory, call: Call, request: api.Impact) -> api.Impacted:
    knowledge, projects = await memory.library.read(), await all_projects(memory)
    start = known_product(request.product, product_names(knowledge, projects))
    connected = list(_connected(start, await _relations(memory, knowledge), request.hops))
    platforms = [request.platform] if request.platform else []
    near = Reach.of_products([start, *(each.name for each in connected if each.hops == 1)], projects)
    reached = Reach.of_products([start, *(each.name for each in connected)], projects).on(platforms)
    holding = reached.select(knowledge.rules())
    meaning = await cosines(memory, request.change) if holding else {}
    bearings = {rule.id: bearing(rule, subject(request.change), meaning) for rule in holding}
    # Further away than a neighbour, a rule is at risk only if the change is about its subject.
    at_risk = [rule for rule in holding if rule.is_gate or bearings[rule.id] or near.is_home_of(rule)]
    rules = within_budget(at_risk, bearings)
    return api.Impacted(
        directly_affected=start,
        connected_products=connected,
        rules_at_risk=[api.RuleAtRisk(**rule.model_dump()) for rule in rules],
        left_out=len(holding) - len(rules) or None,
    )


async def product_map(memory: Memory, call: Call, request: NoArguments) -> ProductMap:
    knowledge, projects = await memory.library.read(), await all_projects(memory)
    products = []
    for name in sorted(product_names(knowledge, projects), key=str.casefold):
        rules = Reach.of_products([name], projects).select(knowledge.rules())
        products.append(MappedProduct(name=name, rules=len(rules), gates=sum(rule.is_gate for rule in rules)))
    return ProductMap(products=products, relations=await _relations(memory, knowledge))


async def relation_edges(memory: Memory, knowledge: Knowledge) -> list[Edge]:
    names = knowledge.products()
    return [edge for edge in await memory.store.edges(list(names), "out", RELATIONSHIPS) if edge.target in names]


async def _relations(memory: Memory, knowledge: Knowledge) -> list[Relation]:
    names = knowledge.products()
    return [
        Relation.model_validate(
            {
                "from": names[edge.source],
                "to": names[edge.target],
                "relationship": edge.type,
                "detail": "",
                **edge.props,
            }
        )
        for edge in await relation_edges(memory, knowledge)
    ]


def _connected(start: str, relations: Sequence[Relation], most_hops: int) -> Iterator[api.ConnectedProduct]:
    """Breadth first and in both directions, each product once."""
    seen, frontier = {start}, {start}
    for hops in range(1, most_hops + 1):
        reached = set()
        for each in relations:
            for name, via, end in ((each.source, each.to, "from"), (each.to, each.source, "to")):
                if via in frontier and name not in seen:
                    seen.add(name)
                    reached.add(name)
                    said = each.model_dump(include={"relationship", "detail"})
                    yield api.ConnectedProduct(**said | {"name": name, "hops": hops, "via": via, "direction": end})
        frontier = reached
