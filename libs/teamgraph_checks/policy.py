"""The rules of a `teamgraph.toml`, in the form in which they are enforced."""

from teamgraph_checks.breaches import short_hash
from teamgraph_checks.proof import validate_rule
from teamgraph_contracts.operations.enforcement import EnforcedRule, RuleWaiver
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.rules import PolicyRule
from teamgraph_core.errors import Invalid


def rule_id(project_id: str, name: str, rule: PolicyRule) -> str:
    """Return the id that a rule has with and without a server, so that its findings have the same ids too."""
    return rule.id or "rule-" + short_hash(f"{project_id}/{name}")


def enforced_rules(policy: Policy, project_id: str) -> list[EnforcedRule]:
    """Return the policy's gates, and then its other rules that have a check."""
    rules = [enforced_rule(project_id, name, rule) for name, rule in policy.rules.items()]
    enforced = [rule for rule in rules if rule.gate or rule.forbid or rule.require or rule.checks]
    return sorted(enforced, key=lambda rule: not rule.gate)


def enforced_rule(project_id: str, name: str, rule: PolicyRule) -> EnforcedRule:
    return EnforcedRule(
        id=rule_id(project_id, name, rule),
        name=name,
        title=rule.title,
        gate=rule.level == "ci-gate",
        paths=rule.paths,
        forbid=rule.forbid,
        require=rule.require,
        checks=rule.checks,
        # A waiver that names no finding would exempt them all.
        waivers=[RuleWaiver(findings=rule.waived)] if rule.waived else [],
    )


def validate_rules(policy: Policy) -> None:
    """Raise Invalid with the first fault of each rule, one to a line."""
    faults, names_by_id = [], dict[str, str]()
    for name, rule in policy.rules.items():
        try:
            validate_rule(f"rules.{name}", rule.paths, rule.forbid, rule.require, rule.checks)
        except Invalid as error:
            faults.append(error.message)
        if rule.id and (first := names_by_id.setdefault(rule.id, name)) != name:
            faults.append(f"rules.{name}.id: rules.{first} has this id too. Remove it from the one that is a copy.")
    if faults:
        raise Invalid("\n".join(faults))
