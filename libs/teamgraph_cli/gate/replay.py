"""`teamgraph rules test`: which of the last merged changes a rule would have blocked."""

from collections.abc import Iterator
from typing import Annotated

import typer

from teamgraph_checks.backtest import backtest, summary
from teamgraph_checks.policy import enforced_rule
from teamgraph_checks.proof import validate_rule
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.policy import parse_policy
from teamgraph_cli.text import decode
from teamgraph_contracts.backtests import Backtest
from teamgraph_contracts.models import NoArguments, suggest
from teamgraph_contracts.operations.enforcement import KNOWLEDGE_ENFORCED, EnforcedRule
from teamgraph_contracts.operations.knowledge_guarding import KNOWLEDGE_TRACE, Trace
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_core.excerpts import one_line
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout, find_checkout


def test_rule(
    id: Annotated[str, typer.Argument(help="From `rules list`, or a name under `[rules]`, applied or not.")],
    last: Annotated[int, typer.Option(min=1, max=100_000, help="How many merged changes to replay.")] = 100,
    as_json: JsonFlag = False,
) -> None:
    """Show which of the last merged changes a rule would have blocked. It runs no code and records nothing."""
    checkout = find_checkout()
    if checkout.git_folder is None:
        raise Invalid(f"{checkout.root} is not in a git repository.")
    policy = parse_policy(checkout.policy_file, checkout.policy(decode))
    project = policy.project.id or ""
    if rule := _named([enforced_rule(project, name, rule) for name, rule in policy.rules.items()], id):
        validate_rule(f"rules.{rule.name}", rule.paths, rule.forbid, rule.require, rule.checks)
    else:
        rule = _stored_rule(checkout, id, list(policy.rules))
    result = backtest(checkout.root, rule, branch=policy.project.branch or "", last=last)
    text = "\n".join([f'"{one_line(rule.title)}" ({rule.name or rule.id})', *backtest_lines(result)])
    print_reply({"rule_id": rule.id, "title": rule.title, **result.to_wire()}, text, as_json)


def backtest_lines(result: Backtest) -> Iterator[str]:
    """Yield each change that would have been blocked, with its places and what is wrong, and then the summary."""
    for change in result.blocked:
        yield f"{change.commit[:10]}  {change.date}  {change.subject}"
        if change.places:
            more = change.findings - len(change.places)
            yield f"  {', '.join(change.places)}{f' and {more} more' if more > 0 else ''}"
        yield f"  {one_line(change.problem)}"
    yield summary(result)


def _named(rules: list[EnforcedRule], id: str) -> EnforcedRule | None:
    return next((rule for rule in rules if id in (rule.id, rule.name)), None)


def _stored_rule(checkout: Checkout, id: str, names_in_file: list[str]) -> EnforcedRule:
    try:
        connection = Connection(checkout)
        if rule := _named(connection.call(KNOWLEDGE_ENFORCED, NoArguments()).rules, id):
            return rule
        # It has no check and is no gate yet, is retired, or holds in another repository.
        traced = connection.call(KNOWLEDGE_TRACE, Trace(rule_id=id)).rule
    except TeamgraphError as error:
        if not names_in_file:
            raise
        raise NotFound(f"{POLICY_FILE} has no rule {id!r}.{suggest(id, names_in_file)} {error.message}") from error
    return EnforcedRule(
        id=traced.id,
        title=traced.title,
        gate=True,
        paths=traced.paths or [],
        forbid=traced.forbid or "",
        require=traced.require or "",
        checks=traced.checks or [],
    )
