"""A rule that someone states is new, a repeat, or a paraphrase to be confirmed as one."""

import time
from dataclasses import dataclass, field

from teamgraph_contracts.operations import knowledge as api
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.index.rows import seconds
from teamgraph_memory.knowledge.citing import put_citing
from teamgraph_memory.knowledge.escalation import violate, weight, widened
from teamgraph_memory.knowledge.library import Draft, now
from teamgraph_memory.knowledge.reach import Origin, stamp
from teamgraph_memory.knowledge.records import RETIRED, SUPERSEDED, Change, Record, Rule
from teamgraph_memory.knowledge.resemblance import Cosines, opposition, paraphrased
from teamgraph_memory.knowledge.views import written
from teamgraph_memory.knowledge.wording import opposes

_CHECK_GIVEN = "check given"
_REFINE_WITHIN_S = 3600


@dataclass
class Hearing:
    """Takes in the rules of one statement. However often it names a rule, that counts once."""

    draft: Draft
    origin: Origin
    code: CodeView
    heard: list[str] = field(default_factory=list)
    """The ids of the rules that the statement has counted for."""
    created: list[Rule] = field(default_factory=list)
    repeated: list[Rule] = field(default_factory=list)
    likely_repeats: list[api.LikelyRepeat] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def hear(self, mention: Rule, meaning: Cosines, repeat_of: str | None = None) -> Rule:
        titled = min((rule for rule in self.draft.rules() if rule.is_titled(mention.title)), key=weight, default=None)
        if repeat_of:
            return self._confirm(self.draft.rule_in_force(repeat_of), mention, titled)
        return self._repeat(titled, mention) if titled else self._create(mention, meaning)

    def _create(self, mention: Rule, meaning: Cosines) -> Rule:
        others = [rule for rule in self.draft.rules() if rule.id not in self.heard]
        alike = paraphrased(mention.title, others, meaning)
        self.likely_repeats += (
            api.LikelyRepeat(title=mention.title, repeat_of=rule.id, existing_title=rule.title) for rule in alike
        )
        self.notices += opposition(mention.title, others)
        self.notices += (
            f"A person retired {rule.id}, which had this title. The new rule counts from 1."
            for rule in self.draft.all(Rule)
            if rule.status == RETIRED and rule.is_titled(mention.title)
        )
        rule = put_citing(self.draft, mention.replace(resembles=[each.id for each in alike]), self.code)
        self.heard.append(rule.id)
        self.created.append(rule)
        return rule

    def _repeat(self, known: Rule, mention: Rule) -> Rule:
        # A repeat that names no platform is about those of the repository where it was said.
        mention = mention.replace(platforms=mention.platforms or self.origin.project.policy.project.platforms)
        rule = self.draft.put(self._with_check(widened(known, mention), mention))
        if rule.id not in self.heard:
            products = mention.products or self.origin.project.products
            where = {"product": ", ".join(products), "platform": ", ".join(mention.platforms)}
            _, rule = violate(self.draft, rule, detected_by="repeated-feedback", **stamp(self.origin.project), **where)
            self.heard.append(rule.id)
            self.repeated.append(rule)
        return rule

    def _confirm(self, known: Rule, mention: Rule, titled: Rule | None) -> Rule:
        if opposes(mention.title, known.title):
            raise Invalid(
                f"{mention.title!r} reads as the opposite of {known.title!r}, so it is no repeat. "
                "Leave out repeat_of, or give the rule's own title if they do agree."
            )
        if titled and titled.id != known.id:
            known = self._merge(titled, known)
        return self._repeat(known, mention)

    def _merge(self, twin: Rule, known: Rule) -> Rule:
        """A paraphrase is stored at once, so that it is not lost. Confirming it as a repeat folds it back in."""
        merged = self._with_check(widened(known, twin), twin)
        keeps_check = not twin.has_check or (merged.forbid, merged.require) == (twin.forbid, twin.require)
        is_fresh = not (twin.is_repeated or twin.is_gate) and (twin.id in self.heard or known.id in twin.resembles)
        # A merge ends the twin, so an agent could otherwise be rid of any rule that was said only once.
        may_end = self._is_by_person or self._has_just_made(twin)
        if not (is_fresh and keeps_check and may_end):
            raise Conflict(
                f"{twin.title!r} is by now a rule of its own, {twin.id}, which a merge would end. "
                f"Leave out repeat_of, or repeat {known.id} under its own title. A person can retire either."
            )
        self.draft.put(twin.replace(status=SUPERSEDED, superseded_by=known.id, valid_until=now()))
        self.draft.note(known, "merged", f"{twin.id}, {twin.title!r}, says the same")
        return merged

    def _with_check(self, rule: Rule, mention: Rule) -> Rule:
        """Globs or a pattern narrow what a rule blocks. So only a person replaces them, or gives them to a gate."""
        refines = self._may_refine(rule)
        check = {
            name: value
            for name, value in mention.model_dump(include={"paths", "forbid", "require"}).items()
            if value and value != getattr(rule, name) and (refines or name != "paths" or not rule.paths)
        }
        if not check:
            return rule
        # A first pattern makes a rule enforceable. Globs without one would only take files out of its reach.
        only_narrows = rule.is_gate or not mention.has_check
        if not refines and (rule.has_check or (only_narrows and not self._is_by_person)):
            kept = "check" if rule.has_check else "reach"
            self.notices.append(
                f"{rule.id} keeps its {kept}. A person can change it: `teamgraph rules edit {rule.id}`."
            )
            return rule
        self.draft.note(rule, _CHECK_GIVEN, "; ".join(f"{name}: {written(value)}" for name, value in check.items()))
        return rule.replace(**check)

    def _may_refine(self, rule: Rule) -> bool:
        """Whoever has just written a check may amend it after seeing its preview, until the rule is a gate."""
        changes = (each for each in self.draft.by_rule(Change)[rule.id] if each.action in (_CHECK_GIVEN, "edited"))
        return self._has_just_made([rule, *changes][-1]) and rule.id in self.heard and not rule.is_gate

    def _has_just_made(self, record: Record) -> bool:
        return record.author == self.draft.caller.name and time.time() - seconds(record.time, 0) < _REFINE_WITHIN_S

    @property
    def _is_by_person(self) -> bool:
        return self.draft.caller.kind == "person"
