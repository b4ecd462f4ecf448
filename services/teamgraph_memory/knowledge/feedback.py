"""Feedback and the rules in it: each is new, or a repeat that escalates."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from teamgraph_contracts.operations import knowledge as api
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.checks import require_usable
from teamgraph_memory.knowledge.citing import put_citing
from teamgraph_memory.knowledge.escalation import violate, weight, widened
from teamgraph_memory.knowledge.library import Draft, now
from teamgraph_memory.knowledge.preview import previews
from teamgraph_memory.knowledge.reach import Origin, distinct, stamp
from teamgraph_memory.knowledge.records import BUSINESS_RULE, RETIRED, RULE_LABELS, SUPERSEDED, Feedback, Rule
from teamgraph_memory.knowledge.resemblance import Cosines, cosines, opposition, paraphrased
from teamgraph_memory.knowledge.wording import opposes
from teamgraph_runtime.routes import Call

_NEAREST = 10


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
            where = {"product": ", ".join(mention.products), "platform": ", ".join(mention.platforms)}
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
        if not (is_fresh and keeps_check):
            raise Conflict(
                f"{twin.title!r} is a rule of its own, {twin.id}, with a history or check that a merge would lose. "
                f"Leave out repeat_of, or repeat {known.id} under its own title. A person can retire either."
            )
        self.draft.put(twin.replace(status=SUPERSEDED, superseded_by=known.id, valid_until=now()))
        self.draft.note(known, "merged", f"{twin.id}, {twin.title!r}, says the same")
        return merged

    def _with_check(self, rule: Rule, mention: Rule) -> Rule:
        """Globs or a pattern narrow what a rule blocks. So only a person replaces them, or gives them to a gate."""
        check = {
            name: value
            for name, value in mention.model_dump(include={"paths", "forbid", "require"}).items()
            if value and value != getattr(rule, name) and not (name == "paths" and rule.paths)
        }
        if not check:
            return rule
        if rule.has_check or (rule.is_gate and self.draft.caller.kind != "person"):
            self.notices.append(f"{rule.id} keeps its check. A person can change it: `teamgraph rules edit {rule.id}`.")
            return rule
        self.draft.note(rule, "check added", "; ".join(f"{name}: {value}" for name, value in check.items()))
        return rule.replace(**check)


async def ingest(memory: Memory, call: Call, request: api.Ingest) -> api.Ingested:
    for given in request.rules:
        require_usable(given.paths, given.forbid, given.require)
    origin = await Origin.of(memory, call.caller.project)
    code = await memory.code.view(call.caller)
    meanings = {given.title: await cosines(memory, given.title, limit=_NEAREST) for given in request.rules}
    reply = await memory.library.write(call, lambda draft: _ingest(Hearing(draft, origin, code), request, meanings))
    if not any(given.paths or given.forbid or given.require for given in request.rules):
        return reply
    knowledge = await memory.library.read()
    shown = await previews(memory, call.caller, [knowledge.get(Rule, id) for id in reply.rule_ids])
    return reply.replace(previews=shown or None)


async def state_rule(memory: Memory, call: Call, request: api.StateRule) -> api.Stored:
    origin = await Origin.of(memory, call.caller.project)
    code = await memory.code.view(call.caller)
    stated = request.model_dump(include={"detail", "domain", "confidence"}) | {"title": request.title.strip()}

    def record(draft: Draft) -> api.Stored:
        placed = origin.placed(origin.rule_products(request.products))
        hearing = Hearing(draft, origin, code)
        if request.confidence != "explicit":
            # What an agent only infers must not escalate anything.
            hearing.heard = [rule.id for rule in draft.rules() if rule.is_titled(request.title)]
        rule = hearing.hear(Rule(**draft.new("rule"), label=BUSINESS_RULE, **placed, **stated), {})
        notices = [
            *origin.notices(request.products),
            *hearing.notices,
            *(f"It resembles {each.repeat_of}, {each.existing_title!r}." for each in hearing.likely_repeats),
            *(f"It was known. Its count is now {each.repeat_count}: {each.level}." for each in hearing.repeated),
        ]
        return api.Stored(id=rule.id, notices=notices or None)

    return await memory.library.write(call, record)


def _ingest(hearing: Hearing, request: api.Ingest, meanings: Mapping[str, Cosines]) -> api.Ingested:
    draft, origin = hearing.draft, hearing.origin
    if request.amends:
        feedback = draft.get(Feedback, request.amends)
    else:
        said = request.model_dump(include={"source", "role", "feedback"})
        feedback = Feedback(**draft.new("feedback"), **stamp(origin.project), **said)
    hearing.heard = list(feedback.rules)
    shared = origin.placed(origin.rule_products(request.products)) | {
        "platforms": distinct(request.platforms),
        "source_name": feedback.source,
        "source_role": feedback.role,
    }
    rules = {}
    for given in request.rules:
        own = given.model_dump(exclude={"type", "repeat_of"}) | {"title": given.title.strip()}
        mention = Rule(**draft.new("rule"), label=RULE_LABELS[given.type], **shared, **own)
        rule = hearing.hear(mention, meanings[given.title], given.repeat_of)
        rules[rule.id] = rule
    draft.put(feedback.replace(rules=hearing.heard))
    notices = [*origin.notices(request.products), *hearing.notices, *_next_steps(hearing, feedback.id, rules)]
    return api.Ingested(
        feedback_id=feedback.id,
        rules_created=len(hearing.created),
        rules_repeated=len(hearing.repeated),
        rule_ids=list(rules),
        repeat_details=[
            api.Repeat(rule_id=rule.id, title=rule.title, repeat_count=rule.repeat_count) for rule in hearing.repeated
        ],
        needs_decomposition=not hearing.heard,
        likely_repeats=hearing.likely_repeats or None,
        notices=distinct(notices) or None,
    )


def _next_steps(hearing: Hearing, feedback_id: str, rules: Mapping[str, Rule]) -> list[str]:
    again = f"call again with amends={feedback_id!r}"
    steps = [f"{rule.id} is a CI gate." for rule in hearing.repeated if rule.is_gate and rule.has_check]
    steps += (
        f"{rule.id} is a CI gate without a check: every change that it covers must address it in a commit trailer. "
        f"A person can narrow it: `teamgraph rules edit {rule.id} --path GLOB --forbid REGEX`."
        for rule in rules.values()
        if rule.is_gate and not rule.has_check
    )
    if not hearing.heard:
        steps.append(f"Only the feedback is stored. Work out the rules in it, and {again}.")
    if hearing.likely_repeats:
        steps.append(f"If a likely repeat does say the same, {again} and that rule's repeat_of, so that it escalates.")
    if unchecked := [rule.id for rule in rules.values() if not (rule.has_check or rule.is_gate)]:
        steps.append(
            f"No check yet: {', '.join(unchecked)}. If a regex can tell a line that breaks it, {again}, "
            "giving the rule paths and forbid or require. The reply previews what they hit."
        )
    return steps
