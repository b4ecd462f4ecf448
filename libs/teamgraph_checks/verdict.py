"""Decides from a change's breaches whether it is blocked, and words what was found."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from teamgraph_checks.breaches import Hit, finding_id
from teamgraph_checks.change import Stage
from teamgraph_checks.scope import covers
from teamgraph_checks.trailers import TRAILER, Trailers
from teamgraph_contracts.checks import CheckKind
from teamgraph_contracts.operations.enforcement import Addressed, Breach, EnforcedRule, Finding, Gated
from teamgraph_core.excerpts import one_line
from teamgraph_core.paths import selected

_MAX_FINDINGS_PER_RULE = 20


def decide(
    rules: Sequence[EnforcedRule],
    breaches: Sequence[Breach],
    *,
    stage: Stage,
    changed: Sequence[str],
    text: str = "",
    branch: str = "",
    asked: Collection[str] = (),
) -> Gated:
    """Apply waivers and trailers. `asked` has the ids of the rules whose `ask` checks a model answered.

    A gate's `unchecked` finding has `gate` set, and leaves it to the caller to fail: it does not set `blocked`.
    A breach of a rule that is not among `rules` is dropped, since that rule was retired in the meantime.
    """
    by_rule = defaultdict(list)
    for breach in breaches:
        by_rule[breach.rule_id].append(breach)
    trailers, changed = Trailers(text), sorted(set(changed))
    findings, addressed, left_out, waived = [], [], 0, 0
    for rule in rules:
        found = [_finding(rule, each, each.id, each.check) for each in by_rule[rule.id]]
        if stage == "merge" and (paths := _needing_trailer(rule, changed, branch, rule.id in asked)):
            if reason := trailers.reason(rule):
                addressed.append(Addressed(rule_id=rule.id, title=rule.title, reason=reason))
            else:
                found.append(_unaddressed(rule, paths, trailers.mention(rule)))
        unwaived = sorted((each for each in found if not is_waived(rule, each.path, each.id, branch)), key=_rank)
        findings += unwaived[:_MAX_FINDINGS_PER_RULE]
        left_out += len(unwaived[_MAX_FINDINGS_PER_RULE:])
        waived += len(found) - len(unwaived)
    return Gated(
        blocked=any(each.gate and each.kind != "unchecked" for each in findings),
        findings=sorted(findings, key=_rank),
        left_out=left_out,
        waived=waived,
        addressed=addressed,
        violations_recorded=0,
    )


def is_waived(rule: EnforcedRule, path: str, finding_id: str = "", branch: str = "") -> bool:
    return any(
        waiver.branch in ("", branch)
        and (not waiver.paths or selected(path, waiver.paths))
        and (not waiver.findings or finding_id in waiver.findings)
        for waiver in rule.waivers
    )


def _needing_trailer(rule: EnforcedRule, changed: Sequence[str], branch: str, was_asked: bool) -> list[str]:
    """Return the changed paths for which a gate has nothing but the author's word."""
    if not rule.gate:
        return []
    if rule.forbid or rule.require or rule.checks:
        unanswered = [check for check in rule.checks if check.kind == "ask" and not was_asked]
        covered = {path for check in unanswered for path in changed if covers(rule, path, check)}
    else:
        covered = {path for path in changed if covers(rule, path)}
    return [path for path in sorted(covered) if not is_waived(rule, path, branch=branch)]


def _unaddressed(rule: EnforcedRule, paths: Sequence[str], has_empty_trailer: bool) -> Finding:
    if has_empty_trailer:
        cause = 'Its trailer gives no reason: words such as "n/a" or "done", or the title alone, do not count. Say'
    elif rule.checks:
        cause = "No model answered its question, so say"
    else:
        cause = "It has no automatic check, so say"
    problem = (
        f"{cause} how this change keeps to it, in a commit message or the pull request: "
        f"`{TRAILER}: {rule.name or rule.id} <reason>`."
    )
    hit = Hit("unaddressed", problem, paths[0], text="\n".join(paths))
    return _finding(rule, hit, finding_id(rule, hit), None)


def _finding(rule: EnforcedRule, found: Breach | Hit, id: str, check: CheckKind | None) -> Finding:
    is_opinion = check == "ask" and not any(each.blocks for each in rule.checks)
    about = [rule.name or rule.id]
    if rule.asked_by:
        about.append(f"asked for by {rule.asked_by}")
    if rule.repeat_count > 1:
        about.append(f"raised {rule.repeat_count} times")
    return Finding(
        id=id,
        kind=found.kind,
        check=check,
        gate=rule.gate and not found.advisory and not is_opinion,
        path=found.path,
        line=found.line,
        rule_id=rule.id,
        title=rule.title,
        source_name=rule.asked_by,
        repeat_count=rule.repeat_count,
        message=f'"{one_line(rule.title)}" ({", ".join(about)}). {found.problem}',
    )


def _rank(finding: Finding) -> tuple[bool, bool]:
    """Sort what blocks first, so that the limit on findings never hides it."""
    return not finding.gate, finding.kind == "unchecked"
