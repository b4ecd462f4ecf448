"""Decides whether a stated rule is new, a repeat, or a paraphrase that the caller may confirm as a repeat."""

import time
from dataclasses import dataclass, field
from typing import Any

from teamgraph_contracts.operations import knowledge as api
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.knowledge.model import admission
from teamgraph_memory.knowledge.model.citations import put_with_citations
from teamgraph_memory.knowledge.model.escalation import EDITED, priority, record_violation, widen
from teamgraph_memory.knowledge.model.offers import put_offer
from teamgraph_memory.knowledge.model.records import RETIRED, SUPERSEDED, Declaration, HistoryEvent, Record, Rule
from teamgraph_memory.knowledge.model.repository import UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, repo_fields
from teamgraph_memory.knowledge.model.similarity import Cosines, contradiction_notices, paraphrases
from teamgraph_memory.knowledge.model.titles import contradicts
from teamgraph_memory.knowledge.model.views import describe_values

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
        same_title = self.with_title(mention.title)
        if repeat_of:
            return self.confirm_repeat(self.find(repeat_of), mention, same_title)
        return self._repeat(same_title, mention) if same_title else self._create(mention, cosines)

    def find(self, reference: str) -> Rule:
        """Return the active rule with this id or name. Raises NotFound or Invalid."""
        rule = self.uow.active_rule(self.uow.resolve(self.origin.project.id, reference))
        if not self._is_open(rule):
            raise Invalid(f"{rule.id} belongs to another repository's teamgraph.toml. State it as a rule of its own.")
        return rule

    def with_title(self, title: str) -> Rule | None:
        """Return the active rule that has this title. One that holds here comes before another repository's."""
        matches = [rule for rule in self.uow.active_rules() if rule.has_title(title) and self._is_open(rule)]
        return min(KnowledgeScope.of(self.origin.project).select(matches) or matches, key=priority, default=None)

    def give_check(self, rule: Rule, given: Rule) -> Rule:
        """Give a stored rule globs and checks, if the caller may. It is no mention, and widens nothing."""
        changed = self._with_check(rule, given)
        if given.paths and rule.paths and changed.paths != given.paths:
            self.notices.append(f"{rule.id} keeps its paths, {' '.join(rule.paths)}. A check's own paths narrow them.")
        return rule if changed == rule else self.uow.put(changed)

    def _create(self, mention: Rule, cosines: Cosines) -> Rule:
        others = [rule for rule in self.uow.active_rules() if rule.id not in self.counted and self._is_open(rule)]
        similar = paraphrases(mention.title, others, cosines)
        self.likely_repeats += (
            api.LikelyRepeat(id=mention.id, title=mention.title, repeat_of=rule.id, existing_title=rule.title)
            for rule in similar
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

    def confirm_repeat(self, known: Rule, mention: Rule, duplicate: Rule | None) -> Rule:
        """Count a mention for a known rule, and merge into that the duplicate which its words have made, if any."""
        if contradicts(mention.title, known.title):
            raise Invalid(
                f"{mention.title!r} reads as the opposite of {known.title!r}, so it is no repeat. "
                "Leave out repeat_of, or give the rule's own title if they do agree."
            )
        if duplicate and duplicate.id != known.id:
            known = self._merge(duplicate, known)
        return self._repeat(known, mention)

    def _merge(self, duplicate: Rule, known: Rule) -> Rule:
        """Merge a paraphrase, which was stored at once so as not to lose it, into the rule that it repeats."""
        merged = self._with_check(widen(known, duplicate), duplicate)
        is_check_kept = merged.replace(paths=duplicate.paths).check_fields() == duplicate.check_fields()
        # Whoever has just given the duplicate its check may give that up.
        keeps_check = is_check_kept or not duplicate.has_check or self._may_refine(duplicate) or self._is_by_person
        is_escalated = duplicate.is_repeated or duplicate.is_gate or bool(self.uow.by_rule(Declaration)[duplicate.id])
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
        """Return the rule with the mention's globs and checks, if the caller may set them.

        They narrow what a rule blocks, so only a person replaces them or gives them to a gate.
        """
        refines = self._may_refine(rule)
        check = {
            name: value
            for name, value in mention.check_fields().items()
            if value and value != getattr(rule, name) and (refines or name != "paths" or not rule.paths)
        }
        if not check:
            return rule
        if notice := self._withhold(rule, mention, check, refines=refines):
            self.notices.append(notice)
            return rule
        changed = rule.replace(**check)
        admission.prove("", changed, self.origin.project)
        self.uow.add_history(rule, _CHECK_GIVEN, describe_values(check))
        return changed

    def _withhold(self, rule: Rule, mention: Rule, check: dict[str, Any], *, refines: bool) -> str:
        """Return why a check is not taken, or an empty string. One for a gate without any is kept for a person."""
        not_taken = "The check given here was not taken" if mention.has_check else "The paths given here were not taken"
        if declaration := self.uow.declaration(rule.declared_in or self.origin.project.id, rule.id):
            return f"{not_taken}: {rule.id} is kept in teamgraph.toml. Change [rules.{declaration.name}] there."
        # A first check makes a rule enforceable. Globs without one would only take files out of its scope.
        is_first = not rule.has_check and (self._is_by_person or (mention.has_check and not rule.is_gate))
        if refines or is_first:
            return ""
        if rule.has_check or not mention.has_check:
            kept = "check" if rule.has_check else "reach"
            return f"{not_taken}: {rule.id} keeps its {kept}. A person can change it: `teamgraph rules edit {rule.id}`."
        wanted = rule.replace(**check)
        admission.prove("", wanted, self.origin.project)
        offer = put_offer(self.uow, wanted, self.origin.project)
        return (
            f"The check given here is not in force yet: the gate {rule.id} would then block only what it finds, so a "
            f"person decides. Ask them to run `teamgraph rules confirm {offer.id}`."
        )

    def _may_refine(self, rule: Rule) -> bool:
        """Tell whether the caller has just set the check, and so may amend it after its preview. Never for a gate."""
        changes = (each for each in self.uow.by_rule(HistoryEvent)[rule.id] if each.action in (_CHECK_GIVEN, EDITED))
        return self._is_recent_by_caller([rule, *changes][-1]) and rule.id in self.counted and not rule.is_gate

    def _is_open(self, rule: Rule) -> bool:
        """Tell whether a rule can be mentioned here. Another repository's file must not come to govern this one."""
        return not rule.declared_in or KnowledgeScope.of(self.origin.project).covers(rule)

    def _is_recent_by_caller(self, record: Record) -> bool:
        return record.author == self.uow.caller.name and time.time() - epoch_seconds(record.time, 0) < _REFINE_WITHIN_S

    @property
    def _is_by_person(self) -> bool:
        return self.uow.caller.kind == "person"
