"""A person's oversight of the team's rules. A caller who is an agent is refused by the server."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json, print_table, printable

app = typer.Typer()
rules = typer.Typer(no_args_is_help=True, help="See, change and waive the team's rules, and confirm proposals.")
app.add_typer(rules, name="rules")


class Severity(StrEnum):
    MUST = "must"
    SHOULD = "should"
    NICE_TO_HAVE = "nice-to-have"


Id = Annotated[str, typer.Argument(help="From `rules list`, or from a search.")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the rule's history.")]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="Of every repository, not only this one.")]
Several = list[str] | None


@rules.command("list")
def list_rules(
    everywhere: Everywhere = False,
    retired: Annotated[bool, typer.Option("--retired", help="Those that no longer hold, too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the rules that hold here, gates first."""
    listed = Connection().call("rule_list", {"everywhere": everywhere, "retired": retired, "limit": 2000})
    if as_json:
        return print_json(listed)
    if not listed["rules"]:
        return print("No rule holds here yet. Tell your agent the feedback, and ask it to record it.")
    rows = [
        (
            rule["id"],
            rule["level"] if rule["status"] == "active" else rule["status"],
            rule["repeat_count"],
            rule["open_violations"],
            "yes" if rule.keys() & {"forbid", "require"} else "no",
            rule["source_name"],
            rule["title"],
        )
        for rule in listed["rules"]
    ]
    print_table(("ID", "LEVEL", "COUNT", "OPEN", "CHECK", "ASKED BY", "RULE"), rows)
    return _print_rest(listed["total"] - len(rows))


@rules.command()
def show(id: Id, as_json: JsonFlag = False) -> None:
    """Tell a rule's whole story: who asked for it, where it was broken, and who changed it."""
    traced = Connection().call("knowledge_trace", {"rule_id": id})
    print_json(traced) if as_json else print(printable("\n".join(_story(traced))))


@rules.command()
def edit(
    id: Id,
    reason: Reason,
    title: str | None = None,
    detail: str | None = None,
    severity: Severity | None = None,
    scope: Annotated[str | None, typer.Option(help="global, product, feature or screen.")] = None,
    products: Annotated[Several, typer.Option("--product", help="Repeat for several.")] = None,
    platforms: Annotated[Several, typer.Option("--platform", help="Repeat for several.")] = None,
    patterns: Annotated[Several, typer.Option("--topic", help="A word for the work that it is about.")] = None,
    paths: Annotated[Several, typer.Option("--path", help="A glob. Repeat for several; `!` excludes.")] = None,
    forbid: Annotated[str | None, typer.Option(help="A regex that no added line may match.")] = None,
    require: Annotated[str | None, typer.Option(help="A regex that a line added to each file must match.")] = None,
    gate: Annotated[bool, typer.Option("--gate", help="Make it a gate now, whatever its count.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Change a rule, decision or constraint. Each option replaces the old value, and "" clears it."""
    texts = {
        "title": title,
        "detail": detail,
        "severity": severity,
        "scope": scope,
        "forbid": forbid,
        "require": require,
    }
    lists = {"products": products, "platforms": platforms, "patterns": patterns, "paths": paths}
    given = {name: list(filter(None, values)) for name, values in lists.items() if values}
    _change("rule_edit", {"id": id, "reason": reason, "gate": gate or None, **texts, **given}, as_json)


@rules.command()
def retire(id: Id, reason: Reason, as_json: JsonFlag = False) -> None:
    """Take a rule, decision, constraint or waiver out of force. Its history stays."""
    _change("rule_retire", {"id": id, "reason": reason}, as_json)


@rules.command("de-escalate")
def deescalate(
    id: Id,
    reason: Reason,
    to: Annotated[Severity | None, typer.Option(help="By default, one level down.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Lower a rule's level, and its repeat count with it."""
    _change("rule_deescalate", {"id": id, "reason": reason, "to": to}, as_json)


@rules.command()
def waive(
    id: Id,
    reason: Reason,
    findings: Annotated[Several, typer.Option("--finding", help="One line, by the id that `gate` prints.")] = None,
    paths: Annotated[Several, typer.Option("--path", help="A glob. Repeat for several.")] = None,
    branch: Annotated[str | None, typer.Option(help="Only on this branch.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Let a false alarm through in this repository, on record."""
    _change("rule_waive", {"id": id, "reason": reason, "findings": findings, "paths": paths, "branch": branch}, as_json)


@rules.command()
def resolve(
    id: Annotated[str, typer.Argument(help="A violation, or a rule for all of its violations.")],
    reason: Reason,
    as_json: JsonFlag = False,
) -> None:
    """Mark violations as dealt with, so that the rule no longer counts as recurring."""
    _change("violation_resolve", {"id": id, "reason": reason}, as_json)


@rules.command()
def proposals(everywhere: Everywhere = False, as_json: JsonFlag = False) -> None:
    """Show what was said in sessions but not saved. It binds nobody until you confirm it."""
    listed = Connection().call("proposal_list", {"everywhere": everywhere})
    if as_json:
        return print_json(listed)
    if not listed["proposals"]:
        return print("No proposal waits.")
    rows = [(each["id"], each["kind"], each["repo"], each["author"], each["title"]) for each in listed["proposals"]]
    print_table(("ID", "KIND", "REPOSITORY", "SESSION OF", "PROPOSAL"), rows)
    return _print_rest(listed["total"] - len(rows))


@rules.command()
def confirm(ids: Annotated[list[str], typer.Argument(metavar="ID...")], as_json: JsonFlag = False) -> None:
    """Accept proposals, or vouch again for entries that are stale, unsure or retired."""
    for id in ids:
        _change("proposal_settle", {"id": id, "confirm": True}, as_json)


@rules.command()
def drop(ids: Annotated[list[str], typer.Argument(metavar="ID...")], as_json: JsonFlag = False) -> None:
    """Reject proposals. They are not proposed again."""
    for id in ids:
        _change("proposal_settle", {"id": id, "confirm": False}, as_json)


def _change(operation: str, arguments: dict[str, Any], as_json: bool) -> None:
    changed = Connection().call(operation, arguments)
    if as_json:
        return print_json(changed)
    lines = [changed["summary"]]
    if preview := changed.get("preview"):
        lines.append(
            f"Indexed files that it selects: {preview['files_selected']}. That it hits: {preview['files_hit']}."
        )
        lines += (f"  {example}" for example in preview["examples"])
    return print(printable("\n".join(lines)))


def _print_rest(count: int) -> None:
    if count:
        print(f"And {count} more.")


def _story(traced: dict[str, Any]) -> Iterator[str]:
    rule = traced["rule"]
    level = rule["enforcement"] if rule["enforcement"] == "ci-gate" else rule["severity"]
    facts = {
        "level": f"{level if rule['status'] == 'active' else rule['status']}, count {rule['repeat_count']}",
        "holds in": "every repository" if rule["scope"] == "global" else traced["products"],
        **{name: rule[name] for name in ("platforms", "paths", "forbid", "require", "detail")},
    }
    yield f"{rule['title']} ({rule['id']})"
    for name, value in facts.items():
        if value:
            yield f"  {name}: {_one_line(value if isinstance(value, str) else ', '.join(value))}"
    sections = {
        "Asked for": [
            f"{each['date']}  {each['source_name']} ({each['source_role']}){_in(each)}: {each['raw_text']}"
            for each in traced["origin"]
        ],
        f"Violations ({traced['violation_count']})": [
            f"{each['date']}  {each['id']}  {'resolved' if each['resolved'] else 'open'}, "
            f"{each['detected_by']}{_in(each)} {' '.join(each['places'])}"
            for each in reversed(traced["violations"])
        ],
        "History": [
            f"{each['time'][:10]}  {each['action']} by {each['author']}"
            + "".join(f"{mark} {each[name]}" for name, mark in (("detail", ":"), ("reason", ". Reason:")) if each[name])
            for each in traced["history"]
        ],
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from (f"  {_one_line(line)}" for line in lines)


def _in(event: dict[str, Any]) -> str:
    return event["repo"] and f" in {event['repo']}"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).rstrip()
