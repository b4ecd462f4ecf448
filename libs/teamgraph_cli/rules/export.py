"""Plans which stored rules, and which of their waivers, `teamgraph.toml` still lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from teamgraph_checks.policy import rule_id
from teamgraph_checks.proof import validate_rule
from teamgraph_cli.rules.policy_file import readable_name, with_rule, with_waived
from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_contracts.operations.rules import ListedRule
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.rules import PolicyRule
from teamgraph_core.errors import Invalid, TeamgraphError


@dataclass
class Export:
    added: dict[str, PolicyRule] = field(default_factory=dict)
    waived: dict[str, list[str]] = field(default_factory=dict)
    """The findings to add to rules that the file has already, by the rule's name."""
    notices: list[str] = field(default_factory=list)
    """What the file cannot hold."""

    def applied_to(self, text: str) -> str:
        for name, findings in self.waived.items():
            text = with_waived(text, name, findings)
        for name, rule in self.added.items():
            text = with_rule(text, name, rule)
        return text


def plan_export(
    policy: Policy, project_id: str, stored: Sequence[ListedRule], enforced: Iterable[EnforcedRule]
) -> Export:
    """Plan the export. A rule that the file has keeps its text there, since the file is its source of truth."""
    export = Export()
    names = {rule_id(project_id, name, rule): name for name, rule in policy.rules.items()}
    for rule in stored:
        name = names.get(rule.id) or (rule.name if rule.name in policy.rules else None)
        if name:
            if findings := [each for each in rule.waived or [] if each not in policy.rules[name].waived]:
                export.waived[name] = findings
            continue
        name = rule.name or readable_name(rule.title, [*policy.rules, *export.added])
        try:
            export.added[name] = _as_policy_rule(rule, policy, export.notices)
        except TeamgraphError as error:
            export.notices.append(f"{rule.id}, {rule.title!r}, is left out. {error.message}")
    export.notices += (
        f"{rule.id} is waived {_reach(waiver.paths, waiver.branch)}, and the file holds only waived findings. "
        "`gate --offline` does not know that waiver."
        for rule in enforced
        for waiver in rule.waivers
        if waiver.paths or waiver.branch
    )
    return export


def _as_policy_rule(rule: ListedRule, policy: Policy, notices: list[str]) -> PolicyRule:
    """Return the rule in a form that `apply` accepts. Raises Invalid or TooLarge."""
    fields = rule.model_dump(mode="json", include={"id", "title", "level", "detail", "paths", "forbid", "require"})
    written = PolicyRule.parse(fields | {"checks": rule.checks, "waived": rule.waived})
    for command in {check.command for check in written.checks if check.command} - policy.commands.keys():
        raise Invalid(f"It runs the command {command!r}, which [commands] lacks.")
    try:
        validate_rule("", written.paths, written.forbid, written.require, written.checks)
    except Invalid:
        # An example that held a secret is stored redacted, and its check does not catch that.
        written = written.replace(checks=[check.replace(bad="", good="") for check in written.checks])
        validate_rule("", written.paths, written.forbid, written.require, written.checks)
        notices.append(f"{rule.id} is written without its examples, which as stored do not prove its checks.")
    return written


def _reach(paths: Sequence[str], branch: str) -> str:
    return " ".join(filter(None, [f"in {', '.join(paths)}" if paths else "", branch and f"on the branch {branch}"]))
