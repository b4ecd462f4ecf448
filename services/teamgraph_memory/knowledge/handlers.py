"""The knowledge operations. A handler fetches what a function of the folders below needs, and calls it."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from teamgraph_checks.policy import validate_rules
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import enforcement, knowledge_import, rules
from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.operations import knowledge_guarding as guarding
from teamgraph_contracts.operations import knowledge_reports as reports
from teamgraph_contracts.operations.projects import RULES_SYNC, Project, RulesSync, RulesSynced
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_contracts.policy.rules import PolicyRule
from teamgraph_contracts.redacting import redacted
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.paths import require_usable_globs
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.capture import (
    decisions,
    extraction,
    feedback,
    imported_proposals,
    importing,
    model_review,
    proposals,
    recurring,
    repeats,
)
from teamgraph_memory.knowledge.enforcement import (
    administration,
    asking,
    briefing,
    declarations,
    gate,
    history,
    preview,
    selection,
)
from teamgraph_memory.knowledge.model import offers
from teamgraph_memory.knowledge.model.citations import project_view, stale_citations
from teamgraph_memory.knowledge.model.escalation import reach_warning
from teamgraph_memory.knowledge.model.records import CHECK_FIELDS, Entry, Offer, Proposal, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge
from teamgraph_memory.knowledge.model.scope import Origin
from teamgraph_memory.knowledge.model.similarity import rule_cosines
from teamgraph_memory.knowledge.reports import health, lint, products, query, violations
from teamgraph_runtime.routes import Call, Routes

log = logging.getLogger(__name__)
routes = Routes[Memory]()

# Capture


@routes.handle(api.KNOWLEDGE_DECIDE)
async def record_decision(memory: Memory, call: Call, request: api.Decide) -> api.Stored:
    origin, code = await _origin(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: decisions.record_decision(uow, origin, code, request))


@routes.handle(api.KNOWLEDGE_CONSTRAINT)
async def record_constraint(memory: Memory, call: Call, request: api.Constrain) -> api.Stored:
    origin, code = await _origin(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: decisions.record_constraint(uow, origin, code, request))


@routes.handle(enforcement.KNOWLEDGE_VERDICT)
async def record_verdict(memory: Memory, call: Call, request: enforcement.Verdict) -> api.Stored:
    origin, code = await _origin(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: decisions.record_verdict(uow, origin, code, request))


@routes.handle(api.KNOWLEDGE_RULE)
async def record_business_rule(memory: Memory, call: Call, request: api.BusinessRule) -> api.Stored:
    origin, code = await _origin(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: feedback.record_business_rule(uow, origin, code, request))


@routes.handle(api.KNOWLEDGE_INGEST)
async def record_feedback(memory: Memory, call: Call, request: api.Ingest) -> api.Ingested:
    stated = redacted(request).rules
    untried = await _try_questions(memory, call, {f"rules.{index}": rule for index, rule in enumerate(stated)})
    origin, code = await _origin(memory, call.caller.project), await memory.code.view(call.caller)
    cosines = {
        rule.title: await rule_cosines(memory.search, rule.title, feedback.NEAREST_RULES)
        for rule in stated
        if rule.title
    }
    reply = await memory.knowledge.write(
        call, lambda uow: feedback.record_feedback(uow, origin, code, request, cosines)
    )
    if any(map(_gives_check, request.rules)):
        reply = reply.replace(previews=await _previews(memory, call, reply.rule_ids) or None)
    return reply.replace(notices=[*(reply.notices or ()), *untried] or None)


@routes.handle(api.KNOWLEDGE_RELATE)
async def relate_products(memory: Memory, call: Call, request: api.Relate) -> api.Related:
    stored = await memory.knowledge.product_edges(await memory.knowledge.read())
    return await memory.knowledge.write(call, lambda uow: decisions.relate_products(uow, request, stored))


@routes.handle(knowledge_import.KNOWLEDGE_IMPORT)
async def import_records(memory: Memory, call: Call, request: knowledge_import.Import) -> knowledge_import.Imported:
    stored = await memory.knowledge.product_edges(await memory.knowledge.read())
    return await memory.knowledge.write(call, lambda uow: importing.import_records(uow, request, stored))


@routes.handle(enforcement.KNOWLEDGE_PROPOSE)
async def propose(memory: Memory, call: Call, request: enforcement.Propose) -> enforcement.Proposed:
    project, reply = await _project(memory, call), enforcement.Proposed(ids=[])
    # Every person can read a proposal, so none is drawn from a conversation that is kept to a lane.
    is_shared = call.caller.default_lane == SHARED
    turns = await asyncio.to_thread(extraction.without_injected, request.turns) if is_shared else []
    if found := [*request.proposals, *await asyncio.to_thread(extraction.extract_proposals, turns)]:
        typed = found[len(request.proposals) :]
        contexts = await repeats.correction_contexts(memory.store, memory.search, project.id, request.session, typed)
        reply = await memory.knowledge.write(
            call, lambda uow: proposals.propose(uow, project, request.session, found, contexts)
        )
    if turns and not request.partial:
        with suppress(asyncio.QueueFull):
            memory.review_queue.put_nowait((call, request.replace(turns=turns)))
    return reply


@routes.background
async def review_sessions(memory: Memory) -> None:
    while True:
        call, request = await memory.review_queue.get()
        try:
            await model_review.review_session(memory.knowledge, memory.runtime, call, request)
        except TeamgraphError as error:
            log.warning("No model reviewed session %s: %s", request.session, error)


@routes.handle(rules.PROPOSAL_IMPORT)
async def import_proposals(memory: Memory, call: Call, request: rules.ProposalImport) -> rules.ImportedProposals:
    for rule in request.rules:
        require_usable_globs(rule.source, rule.paths)
    project = await _project(memory, call)
    groups, notices = await recurring.find_recurring(memory.embedder, request.comments)
    reply = await memory.knowledge.write(
        call, lambda uow: imported_proposals.import_proposals(uow, project, request, groups)
    )
    return reply.replace(notices=notices)


@routes.handle(rules.PROPOSAL_LIST)
async def list_proposals(memory: Memory, call: Call, request: rules.ProposalList) -> rules.Proposals:
    knowledge = await memory.knowledge.read()
    listed = proposals.list_open(knowledge, call.caller.project, request)
    offered = offers.list_offers(knowledge, "" if request.everywhere else call.caller.project)
    return listed.replace(proposals=[*offered, *listed.proposals][: request.limit], total=listed.total + len(offered))


@routes.handle(rules.PROPOSAL_SETTLE)
async def settle_proposal(memory: Memory, call: Call, request: rules.ProposalSettle) -> rules.Changed:
    knowledge, caller = await memory.knowledge.read(), call.caller
    if isinstance(knowledge.records.get(request.id), Offer):
        return await memory.knowledge.write(call, lambda uow: offers.settle_offer(uow, request))
    request = request.replace(id=knowledge.resolve(caller.project, request.id))
    if isinstance(entry := knowledge.records.get(request.id), Entry):
        if not request.confirm:
            raise Invalid(f"{entry.id} is a {entry.kind}, not a proposal. To end it, retire it.")
        code = await project_view(memory.code, caller, entry.cited_project or entry.project or caller.project)
        return await memory.knowledge.write(
            call, lambda uow: _with_warning(uow, proposals.reconfirm_entry(uow, code, request.id))
        )
    project_id = knowledge.get(Proposal, request.id).project
    if not request.confirm:
        return await memory.knowledge.write(call, lambda uow: proposals.drop(uow, request.id))
    origin, code = await _origin(memory, project_id), await project_view(memory.code, caller, project_id)
    return await memory.knowledge.write(
        call, lambda uow: _with_warning(uow, proposals.confirm(uow, origin, code, request))
    )


# Enforcement


@routes.handle(enforcement.KNOWLEDGE_BRIEFING)
async def brief_at_start(
    memory: Memory, call: Call, request: enforcement.KnowledgeBriefingRequest
) -> enforcement.KnowledgeBriefing:
    knowledge, project = await _knowledge_here(memory, call), await _project(memory, call)
    return await briefing.at_start(knowledge, project, memory.code, call.caller, request)


@routes.handle(enforcement.KNOWLEDGE_AT_PATHS)
async def brief_at_paths(memory: Memory, call: Call, request: enforcement.AtPaths) -> enforcement.KnowledgeBriefing:
    knowledge, project = await _knowledge_here(memory, call), await _project(memory, call)
    return await briefing.at_paths(knowledge, project, memory.code, call.caller, request)


@routes.handle(guarding.KNOWLEDGE_GUARD)
async def guard(memory: Memory, call: Call, request: guarding.Guard) -> guarding.GuardReport:
    origin = Origin(await _project(memory, call), await _all_projects(memory) if request.products else [])
    return await selection.guard(await _knowledge_here(memory, call), origin, memory.search, request)


@routes.handle(guarding.KNOWLEDGE_REVIEW)
async def review(memory: Memory, call: Call, request: guarding.Review) -> guarding.ReviewReport:
    origin = Origin(await _project(memory, call), await _all_projects(memory) if request.products else [])
    return await selection.review(await _knowledge_here(memory, call), origin, memory.search, request)


@routes.handle(enforcement.KNOWLEDGE_ENFORCED)
async def list_enforced(memory: Memory, call: Call, request: NoArguments) -> enforcement.EnforcedRules:
    project = await _project(memory, call)
    return enforcement.EnforcedRules(
        rules=gate.enforced_rules(await memory.knowledge.read(), project),
        commands=project.policy.commands,
        command_timeout_s=project.policy.project.command_timeout_s,
    )


@routes.handle(enforcement.KNOWLEDGE_CHECK)
async def check_edit(memory: Memory, call: Call, request: enforcement.Check) -> enforcement.Checked:
    knowledge, project = await memory.knowledge.read(), await _project(memory, call)
    check = partial(gate.check_edit, knowledge, project, call.caller.branch, request)
    # Each shell command of each agent comes here, and must not queue for a thread behind a large change.
    return check() if gate.has_only_commands(request) else await asyncio.to_thread(check)


@routes.handle(enforcement.KNOWLEDGE_GATE)
async def check_merge(memory: Memory, call: Call, request: enforcement.Gate) -> enforcement.Gated:
    knowledge, project = await memory.knowledge.read(), await _project(memory, call)
    request = request.replace(branch=request.branch or call.caller.branch)
    check = await asyncio.to_thread(gate.MergeCheck, knowledge, project, request)
    answers = asking.Answers([], [])
    if not request.draft:
        answers = await asking.ask_model(
            memory.runtime.bus, project.id, check.rules, check.change, branch=request.branch, unread=request.unread
        )
    verdict = await asyncio.to_thread(check.decide, answers.breaches, answers.asked)
    if request.draft or not (verdict.findings or verdict.addressed):
        return verdict
    return await memory.knowledge.write(call, lambda uow: check.record(uow, verdict))


@routes.handle(RULES_SYNC)
async def sync_rules(memory: Memory, call: Call, request: RulesSync) -> RulesSynced:
    await asyncio.to_thread(validate_rules, request.policy)
    origin, policy = await _origin(memory, call.caller.project), redacted(request).policy
    earlier = origin.project.policy.rules
    changed = {f"rules.{name}": rule for name, rule in policy.rules.items() if rule != earlier.get(name)}
    untried = await _try_questions(memory, call, changed)
    origin = replace(origin, project=origin.project.replace(policy=policy))
    as_person = replace(call, caller=call.caller.replace(name=request.person))
    return await memory.knowledge.write(
        as_person, lambda uow: RulesSynced(notices=[*declarations.sync(uow, origin), *untried])
    )


@routes.handle(rules.RULE_ADD)
async def add_rule(memory: Memory, call: Call, request: rules.RuleAdd) -> rules.Changed:
    untried = await _try_questions(memory, call, {"": redacted(request)})
    origin, code = await _origin(memory, call.caller.project), await memory.code.view(call.caller)
    reply = await memory.knowledge.write(call, lambda uow: administration.add(uow, origin, code, request))
    return await _with_preview(memory, call, reply, untried)


@routes.handle(rules.RULE_EDIT)
async def edit_rule(memory: Memory, call: Call, request: rules.RuleEdit) -> rules.Changed:
    # Outside a repository, a `run` check names a command of the one where the rule was recorded.
    entry = (await memory.knowledge.read()).records.get(request.id)
    project_id = call.caller.project or (entry.project if entry else "")
    project = await memory.runtime.directory.projects.get(project_id) if project_id else None
    untried = []
    if isinstance(entry, Rule) and request.checks:
        untried = await _try_questions(memory, call, {"": entry.replace(checks=redacted(request).checks)})
    reply = await memory.knowledge.write(call, lambda uow: administration.edit(uow, request, project))
    edits_check = request.gate or any(getattr(request, name) is not None for name in CHECK_FIELDS)
    return await _with_preview(memory, call, reply, untried) if edits_check else reply


@routes.handle(rules.RULE_RETIRE)
async def retire_rule(memory: Memory, call: Call, request: rules.RuleAction) -> rules.Changed:
    return await memory.knowledge.write(call, lambda uow: administration.retire(uow, request))


@routes.handle(rules.RULE_DEESCALATE)
async def deescalate_rule(memory: Memory, call: Call, request: rules.DeEscalate) -> rules.Changed:
    return await memory.knowledge.write(call, lambda uow: administration.deescalate(uow, request))


@routes.handle(rules.RULE_WAIVE)
async def waive_rule(memory: Memory, call: Call, request: rules.Waive) -> rules.Changed:
    project = await _project(memory, call)
    return await memory.knowledge.write(call, lambda uow: administration.waive(uow, project, request))


@routes.handle(rules.VIOLATION_RESOLVE)
async def resolve_violation(memory: Memory, call: Call, request: rules.RuleAction) -> rules.Changed:
    return await memory.knowledge.write(call, lambda uow: administration.resolve(uow, request))


# Reports


@routes.handle(api.KNOWLEDGE_QUERY)
async def search_knowledge(memory: Memory, call: Call, request: api.KnowledgeQuery) -> api.Results:
    knowledge, projects = await memory.knowledge.read(), await _all_projects(memory) if request.product else []
    return await query.query(knowledge, projects, memory.search, memory.code, call.caller, request)


@routes.handle(guarding.KNOWLEDGE_VIOLATIONS)
async def record_or_find(memory: Memory, call: Call, request: guarding.ViolationsCall) -> guarding.ViolationsReply:
    project = await _project(memory, call)
    if request.action == "record":
        return await memory.knowledge.write(call, lambda uow: violations.record(uow, project, request))
    return violations.find(await memory.knowledge.read(), project, request)


@routes.handle(guarding.KNOWLEDGE_TRACE)
async def trace_rule(memory: Memory, call: Call, request: guarding.Trace) -> guarding.TraceReport:
    knowledge = await _knowledge_here(memory, call)
    return violations.trace(knowledge, knowledge.resolve(call.caller.project, request.rule_id))


@routes.handle(rules.VIOLATION_HISTORY)
async def violation_history(memory: Memory, call: Call, request: rules.ViolationHistory) -> rules.Timeline:
    project = await _project(memory, call) if call.caller.project and not request.everywhere else None
    return violations.timeline(await memory.knowledge.read(), project, request.days)


@routes.handle(rules.RULE_LIST)
async def list_rules(memory: Memory, call: Call, request: rules.RuleList) -> rules.Rules:
    project = await _project(memory, call) if call.caller.project and not request.everywhere else None
    return health.list_rules((await memory.knowledge.read()).seen_from(project.id if project else ""), project, request)


@routes.handle(reports.KNOWLEDGE_HEALTH)
async def report_health(memory: Memory, call: Call, request: reports.HealthCall) -> reports.Health:
    return await health.health(memory.knowledge, await _project(memory, call), request)


@routes.handle(reports.KNOWLEDGE_IMPACT)
async def report_impact(memory: Memory, call: Call, request: reports.Impact) -> reports.ImpactReport:
    return await products.impact(memory.knowledge, await _all_projects(memory), memory.search, request)


@routes.handle(rules.PRODUCT_MAP)
async def map_products(memory: Memory, call: Call, request: NoArguments) -> rules.ProductMap:
    return await products.product_map(memory.knowledge, await _all_projects(memory))


@routes.handle(reports.KNOWLEDGE_LINT)
async def lint_knowledge(memory: Memory, call: Call, request: reports.Lint) -> reports.LintReport:
    knowledge, projects = await memory.knowledge.read(), await _all_projects(memory)
    stale = await stale_citations(memory.code, call.caller, knowledge.active_entries())
    report = await asyncio.to_thread(lint.lint, knowledge, projects, stale)
    if request.fix:
        return await memory.knowledge.write(call, lambda uow: report.replace(fixed=lint.mark_stale(uow)))
    return report


async def _project(memory: Memory, call: Call) -> Project:
    return await memory.runtime.directory.project(call.caller.project)


async def _all_projects(memory: Memory) -> list[Project]:
    return list((await memory.runtime.directory.projects.items()).values())


async def _origin(memory: Memory, project_id: str) -> Origin:
    return Origin(await memory.runtime.directory.project(project_id), await _all_projects(memory))


async def _knowledge_here(memory: Memory, call: Call) -> Knowledge:
    return (await memory.knowledge.read()).seen_from(call.caller.project)


def _gives_check(rule: api.GivenRule) -> bool:
    return any(getattr(rule, name) for name in CHECK_FIELDS)


def _with_warning(knowledge: Knowledge, reply: rules.Changed) -> rules.Changed:
    entry = knowledge.records.get(reply.id)
    warning = reach_warning(entry) if isinstance(entry, Rule) else ""
    return reply.replace(summary=f"{reply.summary} {warning}") if warning else reply


async def _try_questions(
    memory: Memory, call: Call, by_place: Mapping[str, api.GivenRule | rules.RuleAdd | PolicyRule | Rule]
) -> list[str]:
    """Try the examples of `ask` checks on the model. Raises Invalid, and returns a notice for those not tried."""
    prove = partial(asking.prove_examples, memory.runtime.bus, call.caller.project)
    notices = await asyncio.gather(*(prove(place, rule.title, rule.checks) for place, rule in by_place.items()))
    return list(filter(None, notices))


async def _with_preview(memory: Memory, call: Call, reply: rules.Changed, notices: Sequence[str]) -> rules.Changed:
    previews = await _previews(memory, call, [reply.id]) if call.caller.project else []
    return reply.replace(summary=" ".join([reply.summary, *notices]), preview=next(iter(previews), None))


async def _previews(memory: Memory, call: Call, rule_ids: Sequence[str]) -> list[api.Preview]:
    project = await _project(memory, call)
    if not (wanted := preview.rules_to_preview(await memory.knowledge.read(), project, rule_ids)):
        return []
    files = preview.IndexedFiles(memory.store, await memory.code.view(call.caller), call.caller)
    previews = [(rule, await preview.preview_rule(files, rule)) for rule in wanted]
    return await history.with_history(memory.sources, project, call.caller, previews)
