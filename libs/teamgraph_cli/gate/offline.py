"""Takes the rules from the base's `teamgraph.toml`, so that a branch cannot weaken its own gate."""

from collections.abc import Sequence
from pathlib import Path

from teamgraph_checks.change import changed_paths
from teamgraph_checks.git.repository import Repository
from teamgraph_checks.policy import enforced_rules, validate_rules
from teamgraph_checks.verdict import decide
from teamgraph_cli.gate.work import Evaluation, Work
from teamgraph_cli.policy import parse_policy
from teamgraph_contracts.operations.enforcement import Breach, EnforcedRules, Gated
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import POLICY_FILE, parse_toml
from teamgraph_runtime.decoding import decode


class OfflineJudge:
    """Decides with no stack, token, home or model, and records nothing."""

    def __init__(self, work: Work) -> None:
        """Raises Invalid if the base's file is."""
        self._work = work
        self._source = f"{POLICY_FILE} of {work.base_name}"
        self._policy = policy_at(work.repository, work.base_tip, self._source) or Policy()
        self.enforced = EnforcedRules(
            # A derived id would differ between a fork and its CI, and with it the ids that `waived` lists.
            rules=enforced_rules(self._policy, self._policy.project.id or ""),
            commands=self._policy.commands,
            command_timeout_s=self._policy.project.command_timeout_s,
        )
        self.notices: list[str] = []
        self.problem = ""
        """Why the change cannot pass, whatever the rules say of it."""
        if not self._policy.rules:
            self.notices.append(f"{work.base_name} has no `[rules]` in {POLICY_FILE}, so no rule was checked.")

    def decide(self, evaluation: Evaluation, breaches: Sequence[Breach], text: str, branch: str) -> Gated:
        changed = changed_paths(evaluation.change)
        if POLICY_FILE in changed:
            self._review_policy()
        return decide(self.enforced.rules, breaches, stage=self._work.stage, changed=changed, text=text, branch=branch)

    def _review_policy(self) -> None:
        """Once merged, the changed file is the base of every other branch, so it must not disable their gates."""
        work = self._work
        try:
            proposed = policy_at(work.repository, work.tree, POLICY_FILE, accepted=False)
        except Invalid as error:
            self.problem = f"This change breaks the file that holds the rules. {error.message}"
            return
        if proposed is None:
            if self._policy.rules:
                self.problem = (
                    f"This change deletes {POLICY_FILE}, and with it every rule. "
                    "If that is meant, first merge a change that removes its `[rules]`."
                )
            return
        before = self._policy
        if work.parents[0] != work.base_tip:
            try:
                before = policy_at(work.repository, work.parents[0], POLICY_FILE) or Policy()
            except Invalid:
                before = self._policy
        if keys := _differences(before, proposed):
            self.notices.append(
                f"This change edits {', '.join(keys)} in {POLICY_FILE}. It was checked by what {work.base_name} has."
            )


def policy_at(repository: Repository, commit: str, source: str, *, accepted: bool = True) -> Policy | None:
    """Return the policy that a commit or tree holds, or None if it has none. Raises Invalid, naming the source."""
    content = repository.blob(f"{commit}:{POLICY_FILE}")
    if content is None:
        return None
    policy = parse_policy(Path(source), parse_toml(decode(content), source), accepted=accepted)
    try:
        validate_rules(policy)
    except Invalid as error:
        raise Invalid(f"{source}: {error.message}") from error
    return policy


def _differences(before: Policy, after: Policy) -> list[str]:
    """Return the keys that bear on the gate and differ."""
    old, new = _gate_settings(before), _gate_settings(after)
    return [key for key in old | new if old.get(key) != new.get(key)]


def _gate_settings(policy: Policy) -> dict[str, object]:
    rules = {f"rules.{name}": rule for name, rule in policy.rules.items()}
    commands = {f"commands.{name}": line for name, line in policy.commands.items()}
    return {**rules, **commands, "project.command_timeout_s": policy.project.command_timeout_s}
