"""The `teamgraph` commands that act with a person's login, which an agent's shell can reach outside the sandbox."""

from collections.abc import Mapping

from teamgraph_core.shell.options import Options
from teamgraph_hook.guard.access import Action
from teamgraph_hook.guard.shell.commits import record_message
from teamgraph_hook.guard.shell.invocation import Invocation
from teamgraph_hook.guard.snapshot import current_credential

IDENTITY_VARIABLES = ("TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN", "TEAMGRAPH_HOME")
"""The variables that decide as whom those commands act."""

_OVERRIDING = {
    "uninstall": (),
    "work": (),
    "rules": (
        "edit",
        "retire",
        "de-escalate",
        "waive",
        "resolve",
        "confirm",
        "drop",
        "add",
        "import",
        "export",
        "merge",
    ),
    "run": ("unblock", "clean", "land"),
    "capture": ("on",),
    "call": (
        *("rule_edit", "rule_retire", "rule_deescalate", "rule_waive", "violation_resolve", "proposal_settle"),
        *("policy_apply", "run_unblock", "rule_add", "proposal_import"),
        *("run_prepared", "run_verified", "run_committed", "run_shelved", "run_landing", "run_assign"),
    ),
}
"""Each command, with its subcommands that are for people only. An empty tuple stands for all of them."""
_ADMINISTERING = {
    **dict.fromkeys(("login", "token", "tokens", "people", "backup", "restore", "down"), ()),
    "projects": ("forget",),
    "team": ("up", "down", "spawn", "close", "attach", "exec"),
    "call": ("token_create",),
}
_COMMANDS: dict[Action, Mapping[str, tuple[str, ...]]] = {
    "override": _OVERRIDING,
    "administer": _ADMINISTERING,
    "apply": {"apply": (), "init": ()},
}


def read_teamgraph(run: Invocation) -> None:
    # After another option, either word could be that option's value.
    if next((word for word in run.arguments if word.startswith("-")), "") in ("--help", "--dry-run"):
        return
    command, subcommand = [*Options(run.arguments).operands, "", ""][:2]
    if (command, subcommand) == ("team", "commit"):
        record_message(run, Options(run.arguments, "-m --message").values("-m --message"))
    if command == "run" and "--no-sandbox" in run.arguments:
        run.log.add_command("override", "teamgraph run --no-sandbox")
    # Without an identity these act with the person's login, and a person may stand in for any step.
    is_workflow_call = (command, subcommand) == ("call", "workflow")
    completes = (command, subcommand) == ("run", "complete") or (
        is_workflow_call and "complete" in " ".join(run.arguments)
    )
    if completes and not current_credential():
        run.log.add_command("administer", "teamgraph run complete")
    for action, commands in _COMMANDS.items():
        if command in commands and (not commands[command] or subcommand in commands[command]):
            words = f"teamgraph {command} {subcommand}" if commands[command] else f"teamgraph {command}"
            run.log.add_command(action, words)
