"""Rules and proposals as text for a person."""

from collections.abc import Iterator, Sequence

from teamgraph_cli.output import join_present, table
from teamgraph_contracts.check_wording import describe
from teamgraph_contracts.operations.knowledge_guarding import Offer, TraceReport
from teamgraph_contracts.operations.rules import Changed, ListedProposal, ListedRule, Rules
from teamgraph_core.workspace.checkout import POLICY_FILE


def rule_table(listed: Rules) -> str:
    rows = [
        (
            rule.id,
            rule.level if rule.status == "active" else rule.status,
            rule.repeat_count,
            rule.open_violations,
            _check_summary(rule),
            rule.source_name,
            join_present(" ", rule.title, rule.name and f"[rules.{rule.name}]"),
        )
        for rule in listed.rules
    ]
    return table(("ID", "LEVEL", "COUNT", "OPEN", "CHECK", "ASKED BY", "RULE"), rows) + more(listed.total - len(rows))


def _check_summary(rule: ListedRule) -> str:
    """Return the kinds of a rule's checks. Its own `forbid` and `require` read as `yes`."""
    kinds = dict.fromkeys(check.kind for check in rule.checks or [])
    return ",".join(["yes", *kinds] if rule.forbid or rule.require else kinds) or "no"


def proposal_table(proposals: Sequence[ListedProposal]) -> str:
    rows = [
        (
            each.id,
            each.kind,
            each.repo,
            each.source or f"session of {each.author}",
            ",".join(each.paths) or "all",
            join_present(" ", each.title, each.repeats and f"(counts for {each.repeats}, {each.repeats_title!r})"),
        )
        for each in proposals
    ]
    return table(("ID", "KIND", "REPOSITORY", "SOURCE", "PATHS", "PROPOSAL"), rows)


def proposal_lines(proposal: ListedProposal) -> Iterator[str]:
    yield f"{proposal.title} ({proposal.id})"
    yield f"  source: {proposal.source or f'a session of {proposal.author}'}"
    yield f"  paths: {', '.join(proposal.paths) or 'all'}"
    if proposal.repeats:
        yield f"  counts for: {proposal.repeats}, {proposal.repeats_title!r}"
    yield from (f"  {line}" for line in proposal.reason.splitlines())
    yield from (f"  > {line}" for line in proposal.quote.splitlines())


def changed_lines(changed: Changed) -> Iterator[str]:
    yield changed.summary
    if preview := changed.preview:
        if preview.files_selected or not preview.backtest:
            yield f"Indexed files that it selects: {preview.files_selected}. That it hits: {preview.files_hit}."
        yield from (f"  {example}" for example in preview.examples)
        if preview.history:
            yield preview.history


def more(count: int) -> str:
    return f"\nAnd {count} more." if count else ""


def trace_lines(traced: TraceReport) -> Iterator[str]:
    rule = traced.rule
    level = rule.enforcement if rule.enforcement == "ci-gate" else rule.severity
    facts = {
        "level": f"{level if rule.status == 'active' else rule.status}, count {rule.repeat_count}",
        "holds in": "every repository" if rule.scope == "global" else ", ".join(traced.products),
        "kept in": f"{POLICY_FILE}, as [rules.{rule.name}]" if rule.name else "",
        "platforms": ", ".join(rule.platforms),
        "paths": ", ".join(rule.paths or []),
        "forbid": rule.forbid,
        "require": rule.require,
        "detail": rule.detail,
    }
    yield f"{rule.title} ({rule.id})"
    yield from (f"  {name}: {_one_line(value)}" for name, value in facts.items() if value)
    sections = {
        "Checks": [f"It {describe(check)}." for check in rule.checks or []],
        **_offer_section(traced.offer),
        "Asked for": [
            f"{each.date}  {each.source_name} ({each.source_role}){_prefixed(' in ', each.repo)}: {each.raw_text}"
            for each in traced.origin
        ],
        f"Violations ({traced.violation_count})": [
            f"{each.date}  {each.id}  {'resolved' if each.resolved else 'open'}, "
            f"{each.detected_by}{_prefixed(' in ', each.repo)} {' '.join(each.places)}"
            for each in reversed(traced.violations)
        ],
        "History": [
            f"{each.time[:10]}  {each.action} by {each.author}"
            f"{_prefixed(': ', each.detail)}{_prefixed('. Reason: ', each.reason)}"
            for each in traced.history
        ],
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from (f"  {_one_line(line)}" for line in lines)


def _offer_section(offer: Offer | None) -> dict[str, list[str]]:
    if not offer:
        return {}
    facts = {"paths": ", ".join(offer.paths), "forbid": offer.forbid, "require": offer.require}
    lines = [f"{name}: {value}" for name, value in facts.items() if value]
    lines += (f"It {describe(check)}." for check in offer.checks)
    return {f"Offered by {offer.author}, until you run `teamgraph rules confirm {offer.id}`": lines}


def _prefixed(prefix: str, text: str) -> str:
    return prefix + text if text else ""


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).rstrip()
