"""Our own commands that act with the person's login, which an agent's shell can reach outside the sandbox."""

from teamgraph_hook.guard.shell.invocation import Invocation, Options

IDENTITY = ("TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN", "TEAMGRAPH_HOME")
"""The variables that decide as whom those commands act."""

_OVERRULING = {
    "uninstall": (),
    "rules": ("edit", "retire", "de-escalate", "waive", "resolve", "confirm", "drop"),
    "run": ("unblock",),
    "capture": ("on",),
    "call": (
        *("rule_edit", "rule_retire", "rule_deescalate", "rule_waive", "violation_resolve", "proposal_settle"),
        *("policy_apply", "run_unblock"),
    ),
}
"""Each command, with the subcommands that count. None are listed where all do."""
_ADMINISTERING = {
    **dict.fromkeys(("apply", "init", "login", "token", "tokens", "people", "backup", "restore", "down"), ()),
    "projects": ("forget",),
    "team": ("up", "down", "spawn", "close", "attach", "exec"),
    "call": ("token_create",),
}


def read_teamgraph(run: Invocation) -> None:
    # After another option, either word could be that option's value.
    if next((word for word in run.arguments if word.startswith("-")), "") in ("--help", "--dry-run"):
        return
    command, subcommand = [*Options(run.arguments).operands, "", ""][:2]
    for commands, note in ((_OVERRULING, run.overrule), (_ADMINISTERING, run.administer)):
        if command in commands and (not commands[command] or subcommand in commands[command]):
            note(f"teamgraph {command} {subcommand}" if commands[command] else f"teamgraph {command}")
