"""The `teamgraph` commands that act with a person's login, which an agent's shell can reach outside the sandbox."""

import os
from collections.abc import Mapping

from teamgraph_core.shell.options import Options
from teamgraph_hook.capture.private_import import has_private_import
from teamgraph_hook.guard.access import Action
from teamgraph_hook.guard.sandbox import in_sandbox
from teamgraph_hook.guard.shell.commits import record_message
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation

IDENTITY_VARIABLES = ("TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN", "TEAMGRAPH_HOME")
"""The variables that decide as whom those commands act."""

_Commands = Mapping[str, tuple[str, ...]]
"""Commands, each with the subcommands that count. An empty tuple stands for all of them."""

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
    "sessions": ("import",),
    "call": (
        *("rule_edit", "rule_retire", "rule_deescalate", "rule_waive", "violation_resolve", "proposal_settle"),
        *("policy_apply", "run_unblock", "rule_add", "proposal_import"),
        *("run_prepared", "run_verified", "run_committed", "run_shelved", "run_landing", "run_assign"),
    ),
}
_ADMINISTERING = {
    **dict.fromkeys(("login", "token", "tokens", "people", "backup", "restore", "down"), ()),
    **dict.fromkeys(("dashboard", "bootstrap"), ()),
    "experts": ("clear",),
    "projects": ("forget",),
    "team": ("up", "down", "spawn", "close", "attach", "exec"),
    "call": ("token_create",),
}
_COMMANDS: dict[Action, _Commands] = {
    "override": _OVERRIDING,
    "administer": _ADMINISTERING,
    "apply": {"apply": (), "init": ()},
}
"""The commands that are for people only."""
_ACTING_AS_CALLER: dict[Action, _Commands] = {
    "override": {"run": ("complete",)},
    "administer": {
        **dict.fromkeys(("send", "reply", "inbox", "channel", "import"), ()),
        "run": ("start", "cancel"),
        "board": ("add", "edit", "claim", "done", "cancel"),
        "reservations": ("take", "release"),
        "debate": ("open", "verdict", "appoint", "cancel"),
        "experts": ("import",),
        "capture": ("forget",),
    },
}
"""What an agent may do under its own name. In a session without one, these would speak and decide for the person."""
READING_OPERATIONS = frozenset(
    {
        *("whoami", "status", "project_get", "index_status", "index_dead_letters", "maintenance_report"),
        *("memory_search", "memory_recall", "memory_get", "memory_notes", "file_memory", "code_explore"),
        *("knowledge_guard", "knowledge_review", "knowledge_query", "knowledge_trace", "knowledge_impact"),
        *("knowledge_health", "knowledge_briefing", "knowledge_enforced", "rule_list", "proposal_list"),
        *("list_experts", "task_list", "board_list", "run_list", "debate_list", "reservation_list", "loan_list"),
    }
)
"""All that a session without a name may `call`. Any other operation may do more for a person than for an agent."""
_PRIVATE_DRY_RUNS: _Commands = {"sessions": ()}
"""Even a dry run of these prints what the person said to other agents."""
_READING_TURNS: _Commands = {
    **dict.fromkeys(("search", "recap"), ()),
    "call": ("memory_search", "memory_recall", "memory_get", "file_memory"),
}
"""With the person's login, these show the sessions that the person imported with `--private`."""
_RUNNING_JOBS: _Commands = {"run": ("start", "complete", "advance"), "call": ("workflow",)}

_USE_TOOLS = "would act with the person's login here, because this session has no name. Use your teamgraph tools."
_DROP_VARIABLES = "runs the project's commands as evidence, and they would inherit {names}. Run it without setting any."


def read_teamgraph(run: Invocation) -> None:
    command, subcommand = [*Options(run.arguments).operands, "", ""][:2]
    # After another option, either word could be that option's value.
    first_option = next((word for word in run.arguments if word.startswith("-")), "")
    if first_option == "--help" or (first_option == "--dry-run" and not _matching(_PRIVATE_DRY_RUNS, command, "")):
        return
    if (command, subcommand) == ("team", "commit"):
        record_message(run, Options(run.arguments, "-m --message").values("-m --message"))
    if command == "run" and "--no-sandbox" in run.arguments:
        run.log.add_command("override", "teamgraph run --no-sandbox")
    for action, commands in _COMMANDS.items():
        if words := _matching(commands, command, subcommand):
            run.log.add_command(action, words)
    if not _has_name(run):
        _read_as_person(run, command, subcommand)
    # From the sandbox, a process outside it does the jobs.
    names = sorted(run.variables.keys() - {*IDENTITY_VARIABLES, "TEAMGRAPH_URL"})
    if names and (words := _matching(_RUNNING_JOBS, command, subcommand)) and not in_sandbox():
        run.log.add_command("verify", words, _DROP_VARIABLES.format(names=", ".join(names)))


def _read_as_person(run: Invocation, command: str, subcommand: str) -> None:
    if command == "call" and subcommand and subcommand not in READING_OPERATIONS:
        run.log.add_command("override", f"teamgraph call {subcommand.replace(UNKNOWN, '...')}", _USE_TOOLS)
    if (words := _matching(_READING_TURNS, command, subcommand)) and has_private_import():
        run.log.add_command("override", words, _USE_TOOLS)
    for action, commands in _ACTING_AS_CALLER.items():
        if words := _matching(commands, command, subcommand):
            run.log.add_command(action, words, _USE_TOOLS)


def _has_name(run: Invocation) -> bool:
    """Return whether the command would call as an agent. A session that has only a seat leaves it the login."""
    variables = {**os.environ, **run.variables}
    return any(variables.get(name, "").strip() for name in ("TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN"))


def _matching(commands: _Commands, command: str, subcommand: str) -> str:
    """Return the command's words if it is one of these, or may turn out to be, and else an empty string."""
    if UNKNOWN in command:
        return "teamgraph ..."
    if command not in commands:
        return ""
    if not commands[command]:
        return f"teamgraph {command}"
    is_listed = subcommand in commands[command] or UNKNOWN in subcommand
    return f"teamgraph {command} {subcommand.replace(UNKNOWN, '...')}" if is_listed else ""
