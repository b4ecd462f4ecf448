"""Decides whether a stated rule is new, a repeat, or a paraphrase that the caller may confirm as a repeat."""

import time
from dataclasses import dataclass, field

from teamgraph_contracts.operations import knowledge as api
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.knowledge.model.citations import put_with_citations
from teamgraph_memory.knowledge.model.escalation import priority, record_violation, widen
from teamgraph_memory.knowledge.model.records import RETIRED, SUPERSEDED, HistoryEvent, Record, Rule
from teamgraph_memory.knowledge.model.repository import UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import Origin, repo_fields
from teamgraph_memory.knowledge.model.similarity import Cosines, contradiction_notices, paraphrases
from teamgraph_memory.knowledge.model.titles import contradicts
from teamgraph_memory.knowledge.model.views import format_value

_CHECK_GIVEN = "check given"
_REFINE_WITHIN_S = 3600


@dataclass
class RuleDeduplicator:
    """Adds the rules of one statement. A rule counts once, however often the statement names it."""

    uow: UnitOfWork
    origin: Origin
    code: CodeView
    counted: list[str] = field(default_factory=list)
    """The ids of the rules that the statement has counted for."""
    created: list[Rule] = field(default_factory=list)
    repeated: list[Rule] = field(default_factory=list)
    likely_repeats: list[api.LikelyRepeat] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add(self, mention: Rule, cosines: Cosines, repeat_of: str | None = None) -> Rule:
        """Store a mention, and return the rule that it created or repeated."""
        matches = (rule for rule in self.uow.active_rules() if rule.has_title(mention.title))
        same_title = min(matches, key=priority, default=None)
        if repeat_of:
            return self._confirm_repeat(self.uow.active_rule(repeat_of), mention, same_title)
        return self._repeat(same_title, mention) if same_title else self._create(mention, cosines)

    def _create(self, mention: Rule, cosines: Cosines) -> Rule:
        others = [rule for rule in self.uow.active_rules() if rule.id not in self.counted]
        similar = paraphrases(mention.title, others, cosines)
        self.likely_repeats += (
            api.LikelyRepeat(title=mention.title, repeat_of=rule.id, existing_title=rule.title) for rule in similar
        )
        self.notices += contradiction_notices(mention.title, others)
        self.notices += (
            f"A person retired {rule.id}, which had this title. The new rule counts from 1."
            for rule in self.uow.all(Rule)
            if rule.status == RETIRED and rule.has_title(mention.title)
        )
        rule = put_with_citations(self.uow, mention.replace(resembles=[each.id for each in similar]), self.code)
        self.counted.append(rule.id)
        self.created.append(rule)
        return rule

    def _repeat(self, known: Rule, mention: Rule) -> Rule:
        # A repeat that names no platform means the platforms of the repository where it was said.
        mention = mention.replace(platforms=mention.platforms or self.origin.project.policy.project.platforms)
        rule = self.uow.put(self._with_check(widen(known, mention), mention))
        if rule.id not in self.counted:
            products = mention.products or self.origin.project.products
            where = {"product": ", ".join(products), "platform": ", ".join(mention.platforms)}
            _, rule = record_violation(
                self.uow, rule, detected_by="repeated-feedback", **repo_fields(self.origin.project), **where
            )
            self.counted.append(rule.id)
            self.repeated.append(rule)
        return rule

    def _confirm_repeat(self, known: Rule, mention: Rule, same_title: Rule | None) -> Rule:
        if contradicts(mention.title, known.title):
            raise Invalid(
                f"{mention.title!r} reads as the opposite of {known.title!r}, so it is no repeat. "
                "Leave out repeat_of, or give the rule's own title if they do agree."
            )
        if same_title and same_title.id != known.id:
            known = self._merge(same_title, known)
        return self._repeat(known, mention)

    def _merge(self, duplicate: Rule, known: Rule) -> Rule:
        """Merge a paraphrase, which was stored at once so as not to lose it, into the rule that it repeats."""
        merged = self._with_check(widen(known, duplicate), duplicate)
        same_patterns = (merged.forbid, merged.require) == (duplicate.forbid, duplicate.require)
        keeps_check = same_patterns or not duplicate.has_check
        is_escalated = duplicate.is_repeated or duplicate.is_gate
        is_related = duplicate.id in self.counted or known.id in duplicate.resembles
        # A merge ends the duplicate, so an agent could otherwise remove any rule that was said only once.
        may_end = self._is_by_person or self._is_recent_by_caller(duplicate)
        if is_escalated or not (is_related and keeps_check and may_end):
            raise Conflict(
                f"{duplicate.title!r} is by now a rule of its own, {duplicate.id}, which a merge would end. "
                f"Leave out repeat_of, or repeat {known.id} under its own title. A person can retire either."
            )
        self.uow.put(duplicate.replace(status=SUPERSEDED, superseded_by=known.id, valid_until=now()))
        self.uow.add_history(known, "merged", f"{duplicate.id}, {duplicate.title!r}, says the same")
        return merged

    def _with_check(self, rule: Rule, mention: Rule) -> Rule:
        """Return the rule with the mention's globs and patterns, if the caller may set them.

        They narrow what a rule blocks, so only a person replaces them or gives them to a gate.
        """
        refines = self._may_refine(rule)
        check = {
            name: value
            for name, value in mention.model_dump(include={"paths", "forbid", "require"}).items()
            if value and value != getattr(rule, name) and (refines or name != "paths" or not rule.paths)
        }
        if not check:
            return rule
        # A first pattern makes a rule enforceable. Globs without one would only take files out of its scope.
        only_narrows = rule.is_gate or not mention.has_check
        if not refines and (rule.has_check or (only_narrows and not self._is_by_person)):
            kept = "check" if rule.has_check else "reach"
            self.notices.append(
                f"{rule.id} keeps its {kept}. A person can change it: `teamgraph rules edit {rule.id}`."
            )
            return rule
        self.uow.add_history(
            rule, _CHECK_GIVEN, "; ".join(f"{name}: {format_value(value)}" for name, value in check.items())
        )
        return rule.replace(**check)

    def _may_refine(self, rule: Rule) -> bool:
        """Tell whether the caller has just set the check, and so may amend it after its preview. Never for a gate."""
        changes = (each for each in self.uow.by_rule(HistoryEvent)[rule.id] if each.action in (_CHECK_GIVEN, "edited"))
        return self._is_recent_by_caller([rule, *changes][-1]) and rule.id in self.counted and not rule.is_gate

    def _is_recent_by_caller(self, record: Record) -> bool:
        return record.author == self.uow.caller.name and time.time() - epoch_seconds(record.time, 0) < _REFINE_WITHIN_S

    @property
    def _is_by_person(self) -> bool:
        return self.uow.caller.kind == "person"
