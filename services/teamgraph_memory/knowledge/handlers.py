"""Which function answers which operation."""

from teamgraph_contracts.operations import (
    enforcement,
    knowledge,
    knowledge_guarding,
    knowledge_import,
    knowledge_reports,
    rules,
)
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge import (
    briefing,
    capture,
    feedback,
    gate,
    health,
    importing,
    lint,
    oversight,
    products,
    proposals,
    query,
    safety_net,
    selection,
    violations,
)
from teamgraph_runtime.routes import Routes

routes = Routes[Memory]()

routes.handle(knowledge.KNOWLEDGE_DECIDE)(capture.decide)
routes.handle(knowledge.KNOWLEDGE_CONSTRAINT)(capture.constrain)
routes.handle(knowledge.KNOWLEDGE_RULE)(feedback.state_rule)
routes.handle(knowledge.KNOWLEDGE_INGEST)(feedback.ingest)
routes.handle(knowledge.KNOWLEDGE_RELATE)(products.relate)
routes.handle(knowledge.KNOWLEDGE_QUERY)(query.query)
routes.handle(knowledge_guarding.KNOWLEDGE_GUARD)(selection.guard)
routes.handle(knowledge_guarding.KNOWLEDGE_REVIEW)(selection.review)
routes.handle(knowledge_guarding.KNOWLEDGE_VIOLATIONS)(violations.violations)
routes.handle(knowledge_guarding.KNOWLEDGE_TRACE)(violations.trace)
routes.handle(knowledge_reports.KNOWLEDGE_IMPACT)(products.impact)
routes.handle(knowledge_reports.KNOWLEDGE_LINT)(lint.lint)
routes.handle(knowledge_reports.KNOWLEDGE_HEALTH)(health.health)

routes.handle(enforcement.KNOWLEDGE_BRIEFING)(briefing.at_start)
routes.handle(enforcement.KNOWLEDGE_AT_PATHS)(briefing.at_paths)
routes.handle(enforcement.KNOWLEDGE_CHECK)(gate.check)
routes.handle(enforcement.KNOWLEDGE_GATE)(gate.gate)
routes.handle(enforcement.KNOWLEDGE_PROPOSE)(safety_net.propose)
routes.handle(enforcement.KNOWLEDGE_VERDICT)(capture.record_verdict)

routes.handle(rules.RULE_LIST)(health.list_rules)
routes.handle(rules.RULE_EDIT)(oversight.edit)
routes.handle(rules.RULE_RETIRE)(oversight.retire)
routes.handle(rules.RULE_DEESCALATE)(oversight.deescalate)
routes.handle(rules.RULE_WAIVE)(oversight.waive)
routes.handle(rules.VIOLATION_RESOLVE)(oversight.resolve)
routes.handle(rules.VIOLATION_HISTORY)(violations.history)
routes.handle(rules.PROPOSAL_LIST)(proposals.list_open)
routes.handle(rules.PROPOSAL_SETTLE)(proposals.settle)
routes.handle(rules.PRODUCT_MAP)(products.product_map)
routes.handle(knowledge_import.KNOWLEDGE_IMPORT)(importing.import_records)

routes.background(safety_net.review_with_model)
