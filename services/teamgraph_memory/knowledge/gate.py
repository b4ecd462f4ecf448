"""Whether an edit may be made, and whether a change may merge."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from teamgraph_contracts.operations.enforcement import Addressed, Check, Checked, Finding, Gate, Gated
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_core.excerpts import one_line
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.checks import TRAILER, breaches, is_waived, selects, unaddressed
from teamgraph_memory.knowledge.diffs import added_lines
from teamgraph_memory.knowledge.escalation import violate, weight
from teamgraph_memory.knowledge.library import Draft, Knowledge
from teamgraph_memory.knowledge.reach import Reach, stamp
from teamgraph_memory.knowledge.records import Change, Rule, Violation, Waiver
from teamgraph_memory.persistence.ids import digest
from teamgraph_runtime.routes import Call

_SHOWN_FOR_EACH_RULE = 20
_LONGEST_REASON = 1000
_TRAILER = re.compile(
    rf"^[ \t*_>-]{{0,8}}{TRAILER}[*_]{{0,2}}:[*_` \t]*([\w.-]+)[`:,–— \t-]*(.*(?:\n[ \t]+\S.*)*)", re.I | re.M
)
# A pull request's template may show the trailer in a comment.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(frozen=True)
class _Review:
    """The gates and checks that hold in a project, held against one change."""

    project: Project
    branch: str
    rules: Sequence[Rule]
    waivers: defaultdict[str, list[Waiver]]

    @classmethod
    async def of(cls, memory: Memory, call: Call, branch: str) -> "_Review":
        project = await memory.runtime.directory.project(call.caller.project)
        knowledge = await memory.library.read()
        waivers: defaultdict[str, list[Waiver]] = defaultdict(list)
        for waiver in knowledge.all(Waiver):
            if waiver.project == project.id:
                waivers[waiver.rule_id].append(waiver)
        rules = knowledge.derived(_enforceable, Reach.of(project))
        return cls(project, branch or call.caller.branch, rules, waivers)

    def covered(self, rule: Rule, paths: Sequence[str]) -> list[str]:
        return [
            path for path in paths if selects(rule, path) and not is_waived(self.waivers[rule.id], self.branch, path)
        ]

    def standing(self, findings: Sequence[Finding]) -> list[Finding]:
        return [each for each in findings if not is_waived(self.waivers[each.rule_id], self.branch, each.path, each.id)]


async def check(memory: Memory, call: Call, request: Check) -> Checked:
    _require_change(request, "diff", "edits")
    review = await _Review.of(memory, call, "")
    found = await asyncio.to_thread(lambda: list(breaches(review.rules, added_lines(request))))
    # An edit is one step of a change, and a later step may add the line that is required.
    edited = {edit.path for edit in request.edits}
    found = [each.replace(gate=False) if each.kind == "missing" and each.path in edited else each for each in found]
    return Checked(**_verdict(review, found))


async def gate(memory: Memory, call: Call, request: Gate) -> Gated:
    _require_change(request, "diff", "edits", "files")
    review = await _Review.of(memory, call, request.branch)
    _require_read(review, request.unread)
    found, addressed = await asyncio.to_thread(_examine, review, request)
    verdict = Gated(**_verdict(review, found), addressed=addressed, violations_recorded=0)
    broken = _by_rule([each for each in review.standing(found) if each.kind != "unaddressed"])
    if request.draft or not (broken or addressed):
        return verdict

    def record(draft: Draft) -> Gated:
        for each in addressed:
            _record_reason(draft, review, each)
        rules = [draft.get(Rule, id) for id in broken]
        counted = [(rule, _record_violation(draft, review, request, rule, broken[rule.id])) for rule in rules]
        return verdict.replace(
            violations_recorded=sum(after is not None for _, after in counted),
            new_gates=[rule.id for rule, after in counted if after and after.is_gate and not rule.is_gate],
        )

    return await memory.library.write(call, record)


def _enforceable(knowledge: Knowledge, reach: Reach) -> list[Rule]:
    return sorted(reach.select(rule for rule in knowledge.rules() if rule.is_gate or rule.has_check), key=weight)


def _require_change(request: Check, *fields: str) -> None:
    if request.model_fields_set.isdisjoint(fields):
        raise Invalid(f"Give the change to check: {' or '.join(fields)}.")


def _require_read(review: _Review, unread: Sequence[str]) -> None:
    for rule in review.rules:
        if rule.is_gate and rule.has_check and (paths := review.covered(rule, unread)):
            raise TooLarge(
                f"The change to {paths[0]} is too large to check, and the gate {rule.id} covers it. Split the change, "
                f"or have a person waive that file: `teamgraph rules waive {rule.id} --path PATH --reason TEXT`."
            )


def _examine(review: _Review, request: Gate) -> tuple[list[Finding], list[Addressed]]:
    added = added_lines(request)
    found, addressed = list(breaches(review.rules, added)), []
    changed = sorted({*added, *request.files, *request.unread})
    reasons = _reasons(request.text)
    for rule in review.rules:
        if rule.is_gate and not rule.has_check and not request.draft and (paths := review.covered(rule, changed)):
            if rule.id in reasons:
                addressed.append(Addressed(rule_id=rule.id, title=rule.title, reason=reasons[rule.id]))
            else:
                found.append(unaddressed(rule, paths))
    return found, addressed


def _reasons(text: str) -> dict[str, str]:
    """By rule id. The placeholder of our own message, pasted back, is no reason."""
    trailers = _TRAILER.findall(_COMMENT.sub("", text.replace("\r\n", "\n")))
    given = ((id.rstrip("."), one_line(reason)) for id, reason in trailers)
    return {id: reason[:_LONGEST_REASON] for id, reason in given if re.search(r"\w", reason.replace("<reason>", ""))}


def _verdict(review: _Review, found: Sequence[Finding]) -> dict[str, Any]:
    standing = sorted(review.standing(found), key=lambda each: not each.gate)
    shown = [each for findings in _by_rule(standing).values() for each in findings[:_SHOWN_FOR_EACH_RULE]]
    return {
        "blocked": any(each.gate for each in standing),
        "findings": shown,
        "left_out": len(standing) - len(shown),
        "waived": len(found) - len(standing),
    }


def _by_rule(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.rule_id].append(finding)
    return grouped


def _record_reason(draft: Draft, review: _Review, addressed: Addressed) -> None:
    id = f"change-{digest(f'{review.project.id}/{review.branch}/{addressed.rule_id}/{addressed.reason}')[:10]}"
    if id not in draft.records:
        where = " on ".join(filter(None, [review.project.name, review.branch]))
        facts = {"rule_id": addressed.rule_id, "action": "addressed", "detail": where, "reason": addressed.reason}
        draft.put(Change(**draft.new("change") | {"id": id}, **facts))


def _record_violation(draft: Draft, review: _Review, request: Gate, rule: Rule, found: list[Finding]) -> Rule | None:
    """The rule after counting, or None if this change has counted before."""
    found = found[:_SHOWN_FOR_EACH_RULE]
    is_trunk = review.branch in ("main", "master", review.project.policy.project.branch)
    facts: dict[str, Any] = stamp(review.project) | {
        "detected_by": "ci",
        "product": ", ".join(review.project.products),
        "branch": "" if is_trunk else review.branch,
        "commits": request.commits,
        "findings": [each.id for each in found],
        "places": [f"{each.path}:{each.line}" for each in found],
    }
    this = Violation(id="", **facts)
    if any(_same_change(this, earlier) for earlier in draft.all(Violation) if earlier.rule_id == rule.id):
        return None
    return violate(draft, rule, **facts)[1]


def _same_change(this: Violation, earlier: Violation) -> bool:
    """A change keeps its identity through new commits, a rebase, an amendment and a squash onto the trunk."""
    if this.project != earlier.project:
        return False
    if set(this.commits) & set(earlier.commits):
        return True
    same_lines = bool(set(this.findings) & set(earlier.findings))
    if this.branch and earlier.branch:
        # A branch's name may be used again once its violation is settled.
        return this.branch == earlier.branch and (same_lines or not earlier.resolved)
    return same_lines
