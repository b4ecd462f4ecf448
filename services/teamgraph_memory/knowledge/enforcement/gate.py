"""Decides whether an edit may be made, and whether a change may merge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from teamgraph_checks.breaches import Hit, breach
from teamgraph_checks.change import Change, Stage, changed_paths
from teamgraph_checks.diffs import change_from_request
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.scope import covers
from teamgraph_checks.verdict import decide, is_waived
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.operations.enforcement import Addressed, Breach, Check, Checked, EnforcedRule, Gate, Gated
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_memory.knowledge.model.escalation import priority, record_violation
from teamgraph_memory.knowledge.model.records import CONTENT_KINDS, HistoryEvent, Rule, Violation
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, repo_fields, trunk_names
from teamgraph_memory.knowledge.model.views import enforced_rule
from teamgraph_memory.knowledge.model.waivers import waivers_by_rule
from teamgraph_memory.persistence.ids import digest

_MAX_STORED_FINDINGS = 2000
_USE_THE_COMMAND = "An up-to-date `teamgraph gate` checks this."


def enforced_rules(knowledge: Knowledge, project: Project) -> list[EnforcedRule]:
    """Return a project's gates and its rules that have a check, gates first."""
    return knowledge.cached(_enforced_rules, (project.id, KnowledgeScope.of(project)))


def check_edit(knowledge: Knowledge, project: Project, branch: str, request: Check) -> Checked:
    """Judge one tool call. Unless it has only commands, run this in a thread."""
    _require_change(request, "diff", "edits", "files", "commands", "messages")
    # A diff is all of the work so far, while a later tool call may still add what an edit lacks.
    stage: Stage = "draft" if request.diff else "tool"
    rules, change = enforced_rules(knowledge, project), change_from_request(request, stage)
    kinds = {check.kind for rule in rules for check in rule.checks}
    if any(rule.forbid or rule.require for rule in rules):
        kinds.add("line")
    if has_only_commands(request):
        rules = [rule for rule in rules if any(check.kind == "command" for check in rule.checks)]
    verdict = decide(rules, evaluate(rules, change), stage=stage, changed=changed_paths(change), branch=branch)
    return Checked(**dict(verdict) | {"kinds": sorted(kinds)})


def has_only_commands(request: Check) -> bool:
    return not (request.diff or request.edits or request.files or request.messages)


class MergeCheck:
    """One run of the gate on a change. Build it and call `decide` in a thread."""

    def __init__(self, knowledge: Knowledge, project: Project, request: Gate) -> None:
        _require_change(request, "diff", "edits", "files", "messages", "breaches")
        self._project = project
        self._request = request
        self.rules = enforced_rules(knowledge, project)
        self.change: Change = change_from_request(request, "draft" if request.draft else "merge")
        self._changed = sorted({*changed_paths(self.change), *request.unread})
        self._breaches = self._evaluate() if request.breaches is None else list(request.breaches)

    def decide(self, answers: Sequence[Breach] = (), asked: Sequence[str] = ()) -> Gated:
        """Return the verdict, given what a model found and the ids of the rules that it was asked about."""
        self._breaches += answers
        verdict = decide(
            self.rules,
            self._breaches,
            stage=self.change.stage,
            changed=self._changed,
            text=self._request.text,
            branch=self._request.branch,
            asked=asked,
        )
        return verdict if self._request.breaches is not None else _for_caller_without_engine(verdict, self._request)

    def record(self, uow: UnitOfWork, verdict: Gated) -> Gated:
        """Store a verdict's reasons and violations, unless an earlier run on the same change has."""
        for addressed in verdict.addressed:
            self._record_reason(uow, addressed)
        recorded, new_gates = 0, []
        for id, breaches in self._violations().items():
            rule, fields = uow.get(Rule, id), self._violation_fields(breaches)
            violation = Violation(id="", **fields)
            if earlier := next((each for each in uow.by_rule(Violation)[id] if _is_same_change(violation, each)), None):
                _add_findings(uow, earlier, violation)
                continue
            _, escalated = record_violation(uow, rule, **fields)
            recorded += 1
            if escalated.is_gate and not rule.is_gate and not uow.declaration(self._project.id, id):
                new_gates.append(id)
        return verdict.replace(violations_recorded=recorded, new_gates=new_gates)

    def _evaluate(self) -> list[Breach]:
        """Run the checks for a caller that did not. What takes a checkout is reported as unchecked."""
        self._reject_unread(self._request.unread)
        return [*evaluate(self.rules, self.change), *self._not_run()]

    def _reject_unread(self, unread: Sequence[str]) -> None:
        for rule in self.rules:
            checks: list[RuleCheck | None] = [check for check in rule.checks if check.kind in CONTENT_KINDS]
            if rule.forbid or rule.require:
                checks.append(None)
            covered = (path for path in unread if any(covers(rule, path, check) for check in checks))
            paths = [path for path in covered if not self._is_waived(rule, path)]
            if paths and rule.gate:
                raise TooLarge(
                    f"The change to {paths[0]} is too large to check, and the gate {rule.id} covers it. "
                    "Split the change, or have a person waive that file: "
                    f"`teamgraph rules waive {rule.id} --path PATH --reason TEXT`."
                )

    def _not_run(self) -> Iterator[Breach]:
        lacks_messages = not self._request.draft and "messages" not in self._request.model_fields_set
        for rule in self.rules:
            for check in rule.checks:
                if check.kind == "run":
                    problem = f"The command `{check.command}` runs only in a checkout. {_USE_THE_COMMAND}"
                elif check.kind == "commit" and lacks_messages:
                    problem = f"The commit messages were not sent one by one, as `messages`. {_USE_THE_COMMAND}"
                else:
                    continue
                if any(covers(rule, path, check) for path in self._changed):
                    yield breach(rule, check.kind, Hit("unchecked", problem, text=check.command))

    def _is_waived(self, rule: EnforcedRule, path: str, finding_id: str = "") -> bool:
        return is_waived(rule, path, finding_id, self._request.branch)

    def _violations(self) -> dict[str, list[Breach]]:
        """Return, by rule, the breaches that count against it. One that may only warn must not lead to a gate."""
        rules, grouped = {rule.id: rule for rule in self.rules}, defaultdict(list)
        for each in self._breaches:
            counts = each.rule_id in rules and each.kind not in ("unchecked", "unaddressed") and not each.advisory
            if counts and not self._is_waived(rules[each.rule_id], each.path, each.id):
                grouped[each.rule_id].append(each)
        return grouped

    def _record_reason(self, uow: UnitOfWork, addressed: Addressed) -> None:
        branch = self._request.branch
        id = f"change-{digest(f'{self._project.id}/{branch}/{addressed.rule_id}/{addressed.reason}')[:10]}"
        if id not in uow.records:
            where = " on ".join(filter(None, [self._project.name, branch]))
            fields = {"rule_id": addressed.rule_id, "action": "addressed", "detail": where, "reason": addressed.reason}
            uow.put(HistoryEvent(**uow.new("change") | {"id": id} | fields))

    def _violation_fields(self, breaches: Sequence[Breach]) -> dict[str, Any]:
        branch, stored = self._request.branch, breaches[:_MAX_STORED_FINDINGS]
        return repo_fields(self._project) | {
            "detected_by": "ci",
            "product": ", ".join(self._project.products),
            "branch": "" if branch in trunk_names(self._project) else branch,
            "commits": self._request.commits,
            "findings": [each.id for each in stored],
            "places": [f"{each.path}:{each.line}" if each.path else f"({each.check} check)" for each in stored],
            "is_truncated": len(stored) < len(breaches),
        }


def _enforced_rules(knowledge: Knowledge, key: tuple[str, KnowledgeScope]) -> list[EnforcedRule]:
    project_id, scope = key
    rules = (rule for rule in knowledge.seen_from(project_id).active_rules() if rule.is_gate or rule.has_check)
    waivers = waivers_by_rule(knowledge, project_id)
    return [enforced_rule(rule, waivers[rule.id]) for rule in sorted(scope.select(rules), key=priority)]


def _for_caller_without_engine(verdict: Gated, request: Gate) -> Gated:
    """Such a caller reads only `blocked`, so a gate that could not be checked must not let it merge."""
    blocked = verdict.blocked or (not request.draft and any(each.gate for each in verdict.findings))
    # Only a command sends `unread`, and one that sends no `breaches` fails on a kind that it does not know.
    is_older_command = "unread" in request.model_fields_set
    findings = [
        each.replace(kind="missing") if is_older_command and each.kind == "unchecked" else each
        for each in verdict.findings
    ]
    return verdict.replace(blocked=blocked, findings=findings)


def _require_change(request: Check, *fields: str) -> None:
    if request.model_fields_set.isdisjoint(fields):
        raise Invalid(f"Give the change to check: {' or '.join(fields)}.")


def _add_findings(uow: UnitOfWork, earlier: Violation, later: Violation) -> None:
    """Note what a later run on the same change found, so that waiving the first findings does not excuse these."""
    known = set(earlier.findings)
    new = [(id, place) for id, place in zip(later.findings, later.places, strict=True) if id not in known]
    if new:
        found = [*zip(earlier.findings, earlier.places, strict=False), *new]
        findings, places = map(list, zip(*found[:_MAX_STORED_FINDINGS], strict=True))
        is_truncated = not earlier.lists_every_finding or later.is_truncated or len(found) > _MAX_STORED_FINDINGS
        uow.put(earlier.replace(findings=findings, places=places, is_truncated=is_truncated))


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
