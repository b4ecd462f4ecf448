"""Tells whether a typed correction repeats a rule, and whether the agent has counted it already."""

from collections.abc import Sequence
from typing import NamedTuple

from teamgraph_contracts.operations.enforcement import Proposal
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.knowledge.model.records import Feedback, Rule
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.knowledge.model.similarity import Cosines, paraphrases, rule_cosines
from teamgraph_memory.knowledge.model.titles import content_terms, is_contained
from teamgraph_memory.search.engine import SearchEngine
from teamgraph_memory.store.port import GraphStore

_NEAREST_RULES = 20


class Context(NamedTuple):
    cosines: Cosines
    said_at: float | None
    """When the person last typed it, in seconds since the epoch, if that turn is stored."""


async def correction_contexts(
    store: GraphStore, engine: SearchEngine, project: str, session: str, found: Sequence[Proposal]
) -> dict[str, Context]:
    """Return the context of each proposed rule, by its title."""
    corrections = [each for each in found if each.kind == "rule"]
    turns = await store.find(project, "Turn", {"session": session, "speaker": "user"}) if corrections else []
    contexts = {}
    for each in corrections:
        times = [epoch_seconds(turn.props["time"], 0) for turn in turns if each.quote in turn.props["text"]]
        contexts[each.title] = Context(await rule_cosines(engine, each.title, _NEAREST_RULES), max(times, default=None))
    return contexts


def repeated_rule(title: str, rules: Sequence[Rule], cosines: Cosines) -> Rule | None:
    """Return the rule that has this title, or says the same about the same things."""
    if same := next((rule for rule in rules if rule.has_title(title)), None):
        return same
    terms = content_terms(title)
    # "Use uv" repeats "Use uv for packages, never pip", though it has few of its words.
    containing = [rule for rule in rules if is_contained(title, rule.title)]
    # An embedder finds "Use uv, not pip" close to "Use pnpm, not npm", so a word must be shared as well.
    sharing = [rule for rule in rules if terms & content_terms(rule.title)]
    return next(iter([*paraphrases(title, sharing, cosines), *containing]), None)


def is_saved(uow: UnitOfWork, rule: Rule, correction: Proposal, context: Context) -> bool:
    """Tell whether the agent recorded feedback for the rule in these words, or after it heard them."""
    for feedback in uow.all(Feedback):
        if rule.id in feedback.rules and feedback.author == uow.caller.name:
            is_later = context.said_at is not None and epoch_seconds(feedback.time, 0) >= context.said_at
            is_quoted = correction.quote.casefold() in feedback.feedback.casefold()
            if is_later or is_quoted:
                return True
    return False
