"""The `run` checks, which only the command evaluates, where the checkout is."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from teamgraph_checks.breaches import Hit, breach
from teamgraph_checks.command_runner import CommandResult, run_command
from teamgraph_checks.scope import covers
from teamgraph_checks.verdict import is_waived
from teamgraph_contracts.operations.enforcement import Breach, EnforcedRules

CommandRunner = Callable[[str, Path, float], CommandResult]


def run_breaches(
    enforced: EnforcedRules,
    changed: Sequence[str],
    root: Path,
    *,
    branch: str = "",
    budget_s: float | None = None,
    runner: CommandRunner = run_command,
) -> list[Breach]:
    """Run each command that a changed path calls for, once and gates first. `budget_s` limits their total time."""
    deadline = None if budget_s is None else time.monotonic() + budget_s
    hits: dict[str, Hit | None] = {}
    breaches = []
    for rule in sorted(enforced.rules, key=lambda rule: not rule.gate):
        due: defaultdict[str, set[str]] = defaultdict(set)
        for check in (check for check in rule.checks if check.kind == "run"):
            for path in changed:
                if covers(rule, path, check) and not is_waived(rule, path, "", branch):
                    due[check.command].add(path)
        for name, paths in due.items():
            if name not in hits:
                hits[name] = _run(name, enforced, root, deadline, runner)
            if hit := hits[name]:
                # The paths are part of the finding's id, so that waiving one failure does not waive all later ones.
                breaches.append(breach(rule, "run", hit._replace(text="\n".join([name, *sorted(paths)]))))
    return breaches


def _run(name: str, enforced: EnforcedRules, root: Path, deadline: float | None, runner: CommandRunner) -> Hit | None:
    def unchecked(reason: str) -> Hit:
        return Hit("unchecked", f"The command `{name}` {reason}")

    if name not in enforced.commands:
        return unchecked("is not in `[commands]` of the policy in force. A person adds it and runs `teamgraph apply`.")
    limit_s: float = enforced.command_timeout_s
    too_slow = f"did not end within {limit_s} s, the limit that `project.command_timeout_s` sets."
    if deadline is not None and (left_s := deadline - time.monotonic()) < limit_s:
        limit_s, too_slow = left_s, "needs more time than was left for commands. `teamgraph gate` runs it in full."
    if limit_s <= 0:
        return unchecked(too_slow)
    result = runner(enforced.commands[name], root, limit_s)
    output = f" Its output ends:\n{result.tail}" if result.tail else ""
    match result.outcome:
        case "passed":
            return None
        case "failed":
            return Hit("failed", f"The command `{name}` exited with {result.exit_code}.{output}")
        case "timed_out":
            return unchecked(too_slow + output)
        case "not_started":
            return unchecked(f"could not start.{output}")
