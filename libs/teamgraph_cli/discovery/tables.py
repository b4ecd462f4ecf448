"""The `[commands]` table of a new team, and the commands that an existing one holds."""

from collections.abc import Collection, Sequence

import tomlkit

from teamgraph_cli.discovery.search import SETUP, Command
from teamgraph_cli.discovery.toolchains import CHECKS
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.workspace.checkout import POLICY_FILE

_HEADER = """\
# Teamgraph runs these itself: `setup` in each new worktree, `test` and `lint` before a change goes to review.
# After an edit, `teamgraph doctor --commands` tries them and `teamgraph apply` puts them into force.
[commands]
"""


def commands_table(commands: Sequence[Command], failed: Collection[Command] = ()) -> str:
    """Return the table as TOML. What failed is only in a comment, because it would block every run."""
    lines = []
    for name in (SETUP, *CHECKS):
        parts = [command for command in commands if command.name == name]
        working = [command for command in parts if command not in failed]
        if working:
            lines.append(f"{_entry(name, working)}  # from {', '.join(dict.fromkeys(each.source for each in working))}")
        if working != parts:
            lines.append(f"# {_entry(name, parts)}  # did not pass when it was tried")
        if name == "test" and not parts:
            lines.append('# test = "..."  # none was found')
    return _HEADER + "".join(f"{line}\n" for line in lines)


def declared_commands(policy: Policy) -> list[Command]:
    """List the entries of a policy's `[commands]` that runs use, set-up first."""
    lines, workflow = policy.commands, policy.workflow
    setup = (Command(SETUP, lines[SETUP], POLICY_FILE),) if SETUP in lines else ()
    in_steps = (name for each in workflow.names for step in workflow.steps_of(each, lines) for name in step.runs)
    used = [name for name in dict.fromkeys([*CHECKS, *in_steps]) if name in lines and name != SETUP]
    return [*setup, *(Command(name, lines[name], POLICY_FILE, setup) for name in used)]


def _entry(name: str, parts: Sequence[Command]) -> str:
    return f"{name} = {tomlkit.string(' && '.join(command.line for command in parts)).as_string()}"
