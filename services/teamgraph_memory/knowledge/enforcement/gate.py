"""Decides whether an edit may be made, and whether a change may merge."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from teamgraph_contracts.operations.enforcement import Addressed, Check, Checked, Finding, Gate, Gated
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_core.excerpts import one_line
from teamgraph_core.paths import selected
from teamgraph_memory.knowledge.enforcement import checks
from teamgraph_memory.knowledge.enforcement.diffs import added_lines
from teamgraph_memory.knowledge.model.escalation import priority, record_violation
from teamgraph_memory.knowledge.model.records import HistoryEvent, Rule, Violation, Waiver
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, repo_fields
from teamgraph_memory.persistence.ids import digest

_MAX_FINDINGS_PER_RULE = 20
_MAX_REASON_CHARS = 1000
_TRAILER = re.compile(
    rf"^[ \t*_>-]{{0,8}}{checks.TRAILER}[*_]{{0,2}}:[*_` \t]*([\w.-]+)[`:,–— \t-]*(.*(?:\n[ \t]+\S.*)*)", re.I | re.M
)
# A pull request's template may show the trailer in a comment.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class ChangeChecker:
    """Checks changes on one branch against a project's gates and patterns. Run the checks in a thread."""

    def __init__(self, knowledge: Knowledge, project: Project, branch: str) -> None:
        self._project = project
        self._branch = branch
        self._rules = knowledge.cached(_enforceable_rules, KnowledgeScope.of(project))
        self._waivers = knowledge.by_rule(Waiver)

    def check_edit(self, request: Check) -> Checked:
        _require_change(request, "diff", "edits")
        # An edit is one step of a change, and a later step may add the line that is required.
        edited = {edit.path for edit in request.edits}
        findings = [
            each.replace(gate=False) if each.kind == "missing" and each.path in edited else each
            for each in checks.find_breaches(self._rules, added_lines(request))
        ]
        return Checked(**self._verdict(findings))

    def check_merge(self, request: Gate) -> Gated:
        _require_change(request, "diff", "edits", "files")
        self._reject_unread(request.unread)
        added = added_lines(request)
        findings, addressed = list(checks.find_breaches(self._rules, added)), []
        changed, reasons = sorted({*added, *request.files, *request.unread}), _trailer_reasons(request.text)
        for rule in self._rules:
            if rule.is_gate and not rule.has_check and not request.draft and (paths := self._covered(rule, changed)):
                if rule.id in reasons:
                    addressed.append(Addressed(rule_id=rule.id, title=rule.title, reason=reasons[rule.id]))
                else:
                    findings.append(checks.unaddressed_finding(rule, paths))
        return Gated(**self._verdict(findings), addressed=addressed, violations_recorded=0)

    def record(self, uow: UnitOfWork, verdict: Gated, commits: Sequence[str]) -> Gated:
        """Store a verdict's reasons and violations, unless an earlier run on the same change has."""
        for addressed in verdict.addressed:
            self._record_reason(uow, addressed)
        recorded, new_gates = 0, []
        for id, findings in _by_rule([each for each in verdict.findings if each.kind != "unaddressed"]).items():
            rule, fields = uow.get(Rule, id), self._violation_fields(findings, commits)
            violation = Violation(id="", **fields)
            if not any(_is_same_change(violation, earlier) for earlier in uow.by_rule(Violation)[id]):
                _, escalated = record_violation(uow, rule, **fields)
                recorded += 1
                if escalated.is_gate and not rule.is_gate:
                    new_gates.append(id)
        return verdict.replace(violations_recorded=recorded, new_gates=new_gates)

    def _is_waived(self, rule_id: str, path: str, finding_id: str = "") -> bool:
        return any(
            waiver.project == self._project.id
            and waiver.branch in ("", self._branch)
            and (not waiver.paths or selected(path, waiver.paths))
            and (not waiver.findings or finding_id in waiver.findings)
            for waiver in self._waivers[rule_id]
        )

    def _covered(self, rule: Rule, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if checks.matches_path(rule, path) and not self._is_waived(rule.id, path)]

    def _reject_unread(self, unread: Sequence[str]) -> None:
        for rule in self._rules:
            if rule.is_gate and rule.has_check and (paths := self._covered(rule, unread)):
                raise TooLarge(
                    f"The change to {paths[0]} is too large to check, and the gate {rule.id} covers it. "
                    "Split the change, or have a person waive that file: "
                    f"`teamgraph rules waive {rule.id} --path PATH --reason TEXT`."
                )

    def _verdict(self, findings: Sequence[Finding]) -> dict[str, Any]:
        unwaived = [each for each in findings if not self._is_waived(each.rule_id, each.path, each.id)]
        unwaived.sort(key=lambda each: not each.gate)
        shown = [each for group in _by_rule(unwaived).values() for each in group[:_MAX_FINDINGS_PER_RULE]]
        return {
            "blocked": any(each.gate for each in unwaived),
            "findings": shown,
            "left_out": len(unwaived) - len(shown),
            "waived": len(findings) - len(unwaived),
        }

    def _record_reason(self, uow: UnitOfWork, addressed: Addressed) -> None:
        id = f"change-{digest(f'{self._project.id}/{self._branch}/{addressed.rule_id}/{addressed.reason}')[:10]}"
        if id not in uow.records:
            where = " on ".join(filter(None, [self._project.name, self._branch]))
            fields = {"rule_id": addressed.rule_id, "action": "addressed", "detail": where, "reason": addressed.reason}
            uow.put(HistoryEvent(**uow.new("change") | {"id": id} | fields))

    def _violation_fields(self, findings: Sequence[Finding], commits: Sequence[str]) -> dict[str, Any]:
        is_trunk = self._branch in ("main", "master", self._project.policy.project.branch)
        return repo_fields(self._project) | {
            "detected_by": "ci",
            "product": ", ".join(self._project.products),
            "branch": "" if is_trunk else self._branch,
            "commits": commits,
            "findings": [each.id for each in findings],
            "places": [f"{each.path}:{each.line}" for each in findings],
        }


def _enforceable_rules(knowledge: Knowledge, scope: KnowledgeScope) -> list[Rule]:
    rules = (rule for rule in knowledge.active_rules() if rule.is_gate or rule.has_check)
    return sorted(scope.select(rules), key=priority)


def _require_change(request: Check, *fields: str) -> None:
    if request.model_fields_set.isdisjoint(fields):
        raise Invalid(f"Give the change to check: {' or '.join(fields)}.")


def _trailer_reasons(text: str) -> dict[str, str]:
    """Return the reason that each trailer gives, by rule id. The `<reason>` placeholder does not count."""
    trailers = _TRAILER.findall(_COMMENT.sub("", text.replace("\r\n", "\n")))
    given = ((id.rstrip("."), one_line(reason)) for id, reason in trailers)
    return {id: reason[:_MAX_REASON_CHARS] for id, reason in given if re.search(r"\w", reason.replace("<reason>", ""))}


def _by_rule(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.rule_id].append(finding)
    return grouped


def _is_same_change(this: Violation, earlier: Violation) -> bool:
    """Recognise a change through new commits, a rebase, an amendment and a squash onto the trunk."""
    if this.project != earlier.project:
        return False
    if set(this.commits) & set(earlier.commits):
        return True
    same_lines = bool(set(this.findings) & set(earlier.findings))
    if this.branch and earlier.branch:
        # A branch's name may be used again once its violation is settled.
        return this.branch == earlier.branch and (same_lines or not earlier.resolved)
    return same_lines
