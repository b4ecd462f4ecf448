"""`teamgraph rules add` and `rules export`, the two commands that can write a rule to `teamgraph.toml`."""

import tomllib
from typing import Annotated

import typer

from teamgraph_checks.backtest import backtest
from teamgraph_checks.policy import enforced_rule
from teamgraph_cli.connection import Connection
from teamgraph_cli.gate.replay import backtest_lines
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.policy import parse_with_rules, read_policy
from teamgraph_cli.project import ensure_project
from teamgraph_cli.rules import wording
from teamgraph_cli.rules.check_options import CheckOptions, parse_checks
from teamgraph_cli.rules.export import plan_export
from teamgraph_cli.rules.policy_file import readable_name, with_rule
from teamgraph_cli.wiring.edits import plan_edit
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.enforcement import KNOWLEDGE_ENFORCED
from teamgraph_contracts.policy.rules import PolicyRule, RuleLevel
from teamgraph_core.errors import Conflict, TooLarge
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout, find_checkout
from teamgraph_core.workspace.project_ids import derived_id

_MAX_RULES = 2000


def add(
    title: Annotated[str, typer.Argument(help="The rule, in one sentence.")],
    level: Annotated[RuleLevel, typer.Option(help="Only `ci-gate` blocks. The others warn.")] = "must",
    paths: Annotated[list[str] | None, typer.Option("--path", help="A glob. Repeat for several; `!` excludes.")] = None,
    forbid: Annotated[
        list[str] | None, typer.Option(help="A regex that no added line may match. Repeat for several.")
    ] = None,
    require: Annotated[str, typer.Option(help="A regex that a line added to each file must match.")] = "",
    checks: CheckOptions = None,
    detail: Annotated[str, typer.Option(help="Why, or what to do instead.")] = "",
    to_file: Annotated[
        bool, typer.Option("--to-file", help=f"Write it to {POLICY_FILE}. This needs no stack.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="Its key under `[rules]`. This implies --to-file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a rule for this repository, and show which merged changes it would have blocked."""
    given = {"title": title, "level": level, "detail": detail, "paths": paths, "forbid": forbid, "require": require}
    request = api.RuleAdd.parse(given | {"checks": parse_checks(checks or [])})
    if to_file or name:
        _add_to_file(find_checkout(), name, PolicyRule.parse(request.arguments()), as_json)
    else:
        changed = Connection().call(api.RULE_ADD, request)
        print_reply(changed, "\n".join(wording.changed_lines(changed)), as_json)


def _add_to_file(checkout: Checkout, name: str | None, rule: PolicyRule, as_json: bool) -> None:
    existing = read_policy(checkout).rules if checkout.policy_file.exists() else {}
    for taken, other in existing.items():
        if taken == name or other.title.casefold() == rule.title.casefold():
            raise Conflict(f"{POLICY_FILE} has [rules.{taken}] already, {other.title!r}. Change it there.")
    key = name or readable_name(rule.title, existing)
    edit = plan_edit(checkout.root, POLICY_FILE, lambda text: with_rule(text, key, rule))
    policy = parse_with_rules(checkout.policy_file, tomllib.loads(edit.text()))
    enforced = enforced_rule(policy.project.id or derived_id(checkout), key, rule)
    has_check = bool(rule.forbid or rule.require or rule.checks)
    replayed = None
    if has_check and checkout.git_folder:
        replayed = backtest(checkout.root, enforced, branch=policy.project.branch or "")
    edit.apply()
    summary = f"Written to {POLICY_FILE} as [rules.{key}]. Commit it, and run `teamgraph apply` if you have a stack."
    if enforced.gate and not (has_check or rule.paths):
        summary += " With no globs and no check, it will hold up every change until a commit trailer addresses it."
    reply = {"id": enforced.id, "name": key, "summary": summary, "backtest": replayed and replayed.to_wire()}
    print_reply(reply, "\n".join([summary, *(backtest_lines(replayed) if replayed else [])]), as_json)


def export(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the change, and write nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the rules that hold here into teamgraph.toml, for review in pull requests and for `gate --offline`."""
    connection = Connection()
    policy = read_policy(connection.checkout)
    project = ensure_project(connection)
    listed = connection.call(api.RULE_LIST, api.RuleList(limit=_MAX_RULES, whole=True))
    if listed.total > _MAX_RULES:
        raise TooLarge(f"{listed.total:,} rules hold here, and at most {_MAX_RULES:,} can be exported.")
    planned = plan_export(policy, project.id, listed.rules, connection.call(KNOWLEDGE_ENFORCED, NoArguments()).rules)
    edit = plan_edit(connection.checkout.root, POLICY_FILE, planned.applied_to)
    if edit.after == edit.before:
        lines = [f"Nothing to add to {POLICY_FILE}."]
    elif dry_run:
        lines = [edit.diff()]
    else:
        edit.apply()
        lines = [f"[rules.{name}] {rule.title}" for name, rule in planned.added.items()]
        lines += (f"[rules.{name}] waives {', '.join(findings)}" for name, findings in planned.waived.items())
        lines.append(
            f"Written to {POLICY_FILE}. Commit it, and run `teamgraph apply`. "
            "From then on you change these rules in the file, and they keep their level."
        )
    added = {name: rule.id for name, rule in planned.added.items()}
    reply = {"added": added, "waived": planned.waived, "notices": planned.notices, "dry_run": dry_run}
    print_reply(reply, "\n".join([*lines, *planned.notices]), as_json)
