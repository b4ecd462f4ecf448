"""Tries a rule's checks as it is recorded: on the model, on the indexed code and on merged changes."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial

from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.operations import rules
from teamgraph_contracts.policy.rules import PolicyRule
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.enforcement import (
    asking,
    history,
    preview,
)
from teamgraph_memory.knowledge.handlers.lookups import project_of
from teamgraph_memory.knowledge.model.records import Rule
from teamgraph_runtime.routes import Call


async def try_questions(
    memory: Memory, call: Call, by_place: Mapping[str, api.GivenRule | rules.RuleAdd | PolicyRule | Rule]
) -> list[str]:
    """Try the examples of `ask` checks on the model. Raises Invalid, and returns a notice for those not tried."""
    prove = partial(asking.prove_examples, memory.runtime.bus, call.caller.project)
    notices = await asyncio.gather(*(prove(place, rule.title, rule.checks) for place, rule in by_place.items()))
    return list(filter(None, notices))


async def with_preview(memory: Memory, call: Call, reply: rules.Changed, notices: Sequence[str]) -> rules.Changed:
    previews = await previews_of(memory, call, [reply.id]) if call.caller.project else []
    return reply.replace(summary=" ".join([reply.summary, *notices]), preview=next(iter(previews), None))


async def previews_of(memory: Memory, call: Call, rule_ids: Sequence[str]) -> list[api.Preview]:
    project = await project_of(memory, call)
    if not (wanted := preview.rules_to_preview(await memory.knowledge.read(), project, rule_ids)):
        return []
    files = preview.IndexedFiles(memory.store, await memory.code.view(call.caller), call.caller)
    previews = [(rule, await preview.preview_rule(files, rule)) for rule in wanted]
    return await history.with_history(memory.sources, project, call.caller, previews)
