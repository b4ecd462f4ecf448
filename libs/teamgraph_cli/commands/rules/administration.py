"""The commands that show a stored rule, and those that change, weaken or merge one."""

from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.rules import wording
from teamgraph_cli.rules.check_options import CheckOptions, parse_checks
from teamgraph_contracts.operation import Operation, RequestT
from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.knowledge import KNOWLEDGE_INGEST, GivenRule, Ingest, RuleSeverity
from teamgraph_contracts.operations.knowledge_guarding import KNOWLEDGE_TRACE, Trace

Id = Annotated[str, typer.Argument(help="From `rules list` or a search, or a name under `[rules]`.")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the rule's history.")]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="Of every repository, not only this one.")]
Repeatable = list[str] | None


def list_rules(
    everywhere: Everywhere = False,
    retired: Annotated[bool, typer.Option("--retired", help="Those that no longer hold, too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the rules that hold here, gates first."""
    listed = Connection().call(api.RULE_LIST, api.RuleList(everywhere=everywhere, retired=retired, limit=2000))
    none = (
        "No rule holds here yet. Tell your agent the feedback, and ask it to record it. "
        "Or use `teamgraph rules add` or `teamgraph rules import`."
    )
    print_reply(listed, wording.rule_table(listed) if listed.rules else none, as_json)


def show(id: Id, as_json: JsonFlag = False) -> None:
    """Tell a rule's whole story: who asked for it, where it was broken, and who changed it."""
    traced = Connection().call(KNOWLEDGE_TRACE, Trace(rule_id=id))
    print_reply(traced, "\n".join(wording.trace_lines(traced)), as_json)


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
    forbid: Annotated[
        Repeatable, typer.Option(help="A regex that no added line may match. Repeat for several.")
    ] = None,
    require: Annotated[str | None, typer.Option(help="A regex that a line added to each file must match.")] = None,
    checks: CheckOptions = None,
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
        forbid=_without_empty(forbid),
        require=require,
        checks=parse_checks(checks) if checks else None,
        gate=True if gate else None,
    )
    _change(api.RULE_EDIT, request, as_json)


def retire(id: Id, reason: Reason, as_json: JsonFlag = False) -> None:
    """Take a rule, decision, constraint or waiver out of force. Its history stays."""
    _change(api.RULE_RETIRE, api.RuleAction(id=id, reason=reason), as_json)


def deescalate(
    id: Id,
    reason: Reason,
    to: Annotated[RuleSeverity | None, typer.Option(help="By default, one level down.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Lower a rule's level, and its repeat count with it."""
    _change(api.RULE_DEESCALATE, api.DeEscalate(id=id, reason=reason, to=to), as_json)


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


def resolve(
    id: Annotated[str, typer.Argument(help="A violation, or a rule for all of its violations.")],
    reason: Reason,
    as_json: JsonFlag = False,
) -> None:
    """Mark violations as dealt with, so that the rule no longer counts as recurring."""
    _change(api.VIOLATION_RESOLVE, api.RuleAction(id=id, reason=reason), as_json)


def merge(
    id: Annotated[str, typer.Argument(help="The paraphrase, which ends.")],
    into: Annotated[str, typer.Argument(help="The rule that it repeats.")],
    as_json: JsonFlag = False,
) -> None:
    """Merge a rule into another that says the same, where it counts as a repeat."""
    merged = Connection().call(KNOWLEDGE_INGEST, Ingest(rules=[GivenRule(id=id, repeat_of=into)]))
    counts = (f"Its count is {each.repeat_count}." for each in merged.repeat_details)
    print_reply(merged, " ".join([f"Merged {id} into {into}.", *counts, *(merged.notices or [])]), as_json)


def _change(operation: Operation[RequestT, api.Changed], request: RequestT, as_json: bool) -> None:
    changed = Connection().call(operation, request)
    print_reply(changed, "\n".join(wording.changed_lines(changed)), as_json)


def _without_empty(values: Repeatable) -> Repeatable:
    return list(filter(None, values)) if values else None
