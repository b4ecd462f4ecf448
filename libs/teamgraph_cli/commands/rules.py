"""`teamgraph rules`: a person's oversight of the team's rules. The server refuses a caller who is an agent."""

from collections.abc import Iterator
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply, table
from teamgraph_contracts.operation import Operation, RequestT
from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.knowledge import RuleSeverity
from teamgraph_contracts.operations.knowledge_guarding import KNOWLEDGE_TRACE, Trace, TraceReport

app = typer.Typer()
rules = typer.Typer(no_args_is_help=True, help="See, change and waive the team's rules, and confirm proposals.")
app.add_typer(rules, name="rules")

Id = Annotated[str, typer.Argument(help="From `rules list`, or from a search.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the rule's history.")]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="Of every repository, not only this one.")]
Repeatable = list[str] | None


@rules.command("list")
def list_rules(
    everywhere: Everywhere = False,
    retired: Annotated[bool, typer.Option("--retired", help="Those that no longer hold, too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the rules that hold here, gates first."""
    listed = Connection().call(api.RULE_LIST, api.RuleList(everywhere=everywhere, retired=retired, limit=2000))
    rows = []
    for rule in listed.rules:
        level = rule.level if rule.status == "active" else rule.status
        has_check = "yes" if rule.forbid or rule.require else "no"
        rows.append((rule.id, level, rule.repeat_count, rule.open_violations, has_check, rule.source_name, rule.title))
    text = table(("ID", "LEVEL", "COUNT", "OPEN", "CHECK", "ASKED BY", "RULE"), rows) + _more(listed.total - len(rows))
    none = "No rule holds here yet. Tell your agent the feedback, and ask it to record it."
    print_reply(listed, text if rows else none, as_json)


@rules.command()
def show(id: Id, as_json: JsonFlag = False) -> None:
    """Tell a rule's whole story: who asked for it, where it was broken, and who changed it."""
    traced = Connection().call(KNOWLEDGE_TRACE, Trace(rule_id=id))
    print_reply(traced, "\n".join(_trace_lines(traced)), as_json)


@rules.command()
def edit(
    id: Id,
    reason: Reason,
    title: str | None = None,
    detail: str | None = None,
    severity: RuleSeverity | None = None,
    scope: Annotated[str | None, typer.Option(help="global, product, feature or screen.")] = None,
    products: Annotated[Repeatable, typer.Option("--product", help="Repeat for several.")] = None,
    platforms: Annotated[Repeatable, typer.Option("--platform", help="Repeat for several.")] = None,
    patterns: Annotated[Repeatable, typer.Option("--topic", help="A word for the work that it is about.")] = None,
    paths: Annotated[Repeatable, typer.Option("--path", help="A glob. Repeat for several; `!` excludes.")] = None,
    forbid: Annotated[str | None, typer.Option(help="A regex that no added line may match.")] = None,
    require: Annotated[str | None, typer.Option(help="A regex that a line added to each file must match.")] = None,
    gate: Annotated[bool, typer.Option("--gate", help="Make it a gate now, whatever its count.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Change a rule, decision or constraint. Each option replaces the old value, and "" clears it."""
    request = api.RuleEdit(
        id=id,
        reason=reason,
        title=title,
        detail=detail,
        severity=severity,
        scope=scope,
        products=_without_empty(products),
        platforms=_without_empty(platforms),
        patterns=_without_empty(patterns),
        paths=_without_empty(paths),
        forbid=forbid,
        require=require,
        gate=True if gate else None,
    )
    _change(api.RULE_EDIT, request, as_json)


@rules.command()
def retire(id: Id, reason: Reason, as_json: JsonFlag = False) -> None:
    """Take a rule, decision, constraint or waiver out of force. Its history stays."""
    _change(api.RULE_RETIRE, api.RuleAction(id=id, reason=reason), as_json)


@rules.command("de-escalate")
def deescalate(
    id: Id,
    reason: Reason,
    to: Annotated[RuleSeverity | None, typer.Option(help="By default, one level down.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Lower a rule's level, and its repeat count with it."""
    _change(api.RULE_DEESCALATE, api.DeEscalate(id=id, reason=reason, to=to), as_json)


@rules.command()
def waive(
    id: Id,
    reason: Reason,
    findings: Annotated[Repeatable, typer.Option("--finding", help="One line, by the id that `gate` prints.")] = None,
    paths: Annotated[Repeatable, typer.Option("--path", help="A glob. Repeat for several.")] = None,
    branch: Annotated[str | None, typer.Option(help="Only on this branch.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Let a false alarm through in this repository, on record."""
    _change(api.RULE_WAIVE, api.Waive(id=id, reason=reason, findings=findings, paths=paths, branch=branch), as_json)


@rules.command()
def resolve(
    id: Annotated[str, typer.Argument(help="A violation, or a rule for all of its violations.")],
    reason: Reason,
    as_json: JsonFlag = False,
) -> None:
    """Mark violations as dealt with, so that the rule no longer counts as recurring."""
    _change(api.VIOLATION_RESOLVE, api.RuleAction(id=id, reason=reason), as_json)


@rules.command()
def proposals(everywhere: Everywhere = False, as_json: JsonFlag = False) -> None:
    """Show what was said in sessions but not saved. It binds nobody until you confirm it."""
    listed = Connection().call(api.PROPOSAL_LIST, api.ProposalList(everywhere=everywhere))
    rows = [(each.id, each.kind, each.repo, each.author, each.title) for each in listed.proposals]
    text = table(("ID", "KIND", "REPOSITORY", "SESSION OF", "PROPOSAL"), rows) + _more(listed.total - len(rows))
    print_reply(listed, text if rows else "No proposal waits.", as_json)


@rules.command()
def confirm(ids: Ids, as_json: JsonFlag = False) -> None:
    """Accept proposals, or vouch again for entries that are stale, unsure or retired."""
    for id in ids:
        _change(api.PROPOSAL_SETTLE, api.ProposalSettle(id=id, confirm=True), as_json)


@rules.command()
def drop(ids: Ids, as_json: JsonFlag = False) -> None:
    """Reject proposals. They are not proposed again."""
    for id in ids:
        _change(api.PROPOSAL_SETTLE, api.ProposalSettle(id=id, confirm=False), as_json)


def _change(operation: Operation[RequestT, api.Changed], request: RequestT, as_json: bool) -> None:
    changed = Connection().call(operation, request)
    lines = [changed.summary]
    if preview := changed.preview:
        lines.append(f"Indexed files that it selects: {preview.files_selected}. That it hits: {preview.files_hit}.")
        lines += (f"  {example}" for example in preview.examples)
    print_reply(changed, "\n".join(lines), as_json)


def _without_empty(values: Repeatable) -> Repeatable:
    return list(filter(None, values)) if values else None


def _more(count: int) -> str:
    return f"\nAnd {count} more." if count else ""


def _trace_lines(traced: TraceReport) -> Iterator[str]:
    rule = traced.rule
    level = rule.enforcement if rule.enforcement == "ci-gate" else rule.severity
    facts = {
        "level": f"{level if rule.status == 'active' else rule.status}, count {rule.repeat_count}",
        "holds in": "every repository" if rule.scope == "global" else ", ".join(traced.products),
        "platforms": ", ".join(rule.platforms),
        "paths": ", ".join(rule.paths or []),
        "forbid": rule.forbid,
        "require": rule.require,
        "detail": rule.detail,
    }
    yield f"{rule.title} ({rule.id})"
    yield from (f"  {name}: {_one_line(value)}" for name, value in facts.items() if value)
    sections = {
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


def _prefixed(prefix: str, text: str) -> str:
    return prefix + text if text else ""


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).rstrip()
