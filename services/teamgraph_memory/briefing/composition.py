"""Puts the parts of a briefing in order of priority, fits them into one block, and works out what is still owed."""

from collections.abc import Sequence
from dataclasses import dataclass

from teamgraph_contracts.operations.enforcement import KnowledgeBriefing
from teamgraph_contracts.operations.hooks import BriefingEntry, BriefingRequest, HookBriefing, fit_briefing
from teamgraph_contracts.operations.search import Hit
from teamgraph_memory.briefing.wording import hit_entry, knowledge_entries


@dataclass(frozen=True, kw_only=True)
class Parts:
    """The replies that a briefing is made of. One that was not asked for, or did not arrive, is None."""

    team: HookBriefing | None = None
    knowledge: KnowledgeBriefing | None = None
    rules: KnowledgeBriefing | None = None
    """The knowledge that applies to `rule_paths`."""
    rule_paths: Sequence[str] = ()
    hits: Sequence[Hit] = ()
    related_code: BriefingEntry | None = None
    recalled_path: str | None = None
    """The file that `hits` and `related_code` are about."""
    recap: BriefingEntry | None = None


def compose(request: BriefingRequest, parts: Parts) -> HookBriefing:
    """Return the briefing. Only what fits counts as shown, and the next hook brings the rest."""
    team = parts.team or HookBriefing()
    deferred = [BriefingEntry(heading=entry.heading, text=entry.text) for entry in request.deferred]
    news = [*team.entries, *team.deferred]
    seen = set(request.shown)
    knowledge = _unseen(knowledge_entries(parts.knowledge), seen) if parts.knowledge else []
    rules = _unseen(knowledge_entries(parts.rules), seen) if parts.rules else []
    recalled = _unseen([*map(hit_entry, parts.hits), *filter(None, [parts.related_code])], seen)
    recap = _unseen([parts.recap], seen) if parts.recap else []

    if team.introduction:
        # Knowledge begins with the gates, which come before all but who the agent is. Only that has no heading.
        identity = [entry for entry in news if not entry.heading]
        gates = [entry for entry in knowledge if entry.heading == knowledge[0].heading]
        opening = [*identity, *gates, *recap, *(entry for entry in news if entry.heading), *knowledge[len(gates) :]]
    else:
        opening = [*news, *recap, *knowledge]
    briefing, left_out = fit_briefing([*deferred, *opening, *rules, *recalled])

    def is_cut(entries: list[BriefingEntry]) -> bool:
        return any(entry in left_out for entry in entries if entry.ids or entry.files)

    if parts.knowledge:
        briefing = briefing.replace(owed_knowledge=is_cut(knowledge))
    if parts.rules:
        briefing = briefing.replace(
            owed_paths=list(parts.rule_paths) if is_cut(rules) else [],
            recalled_path=None if is_cut(recalled) else parts.recalled_path,
        )
    return briefing.replace(
        deferred=[entry for entry in (*deferred, *news) if entry in left_out],
        newest_message=team.newest_message,
        introduction=team.introduction,
        # Knowledge needs the index only for its change labels.
        uses_index=any(entry.ids for entry in (*knowledge, *rules)),
    )


def _unseen(entries: list[BriefingEntry], seen: set[str]) -> list[BriefingEntry]:
    """Return the entries whose ids are not in `seen`, and add those ids to it."""
    unseen = [entry for entry in entries if not entry.ids or entry.ids[0] not in seen]
    seen.update(entry.ids[0] for entry in unseen if entry.ids)
    return unseen
