"""Suggests what to change when a command fails in a fresh worktree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from teamgraph_checks.command_runner import CommandResult
from teamgraph_cli.runs.review_warnings import list_some

_MISSING_PROGRAM = re.compile(
    r"(?m)(?:command not found: |failed to spawn: `|no such command: `"
    r"|^(?:/usr/bin/)?env: \W?(?=\S+: No such))(?P<after>[\w./-]+)"
    r"|(?P<before>[\w./-]+): (?:(?:command )?not found$|No such file or directory\nmake.*Error 127)",
    re.IGNORECASE,
)
_LOCAL_SETTINGS = (".env", ".env.*", "*.env", "local_settings.py", "local.properties", "*.local.*", "secrets.*")
_SYMPTOMS = {
    r"ECONNREFUSED|[Cc]onnection refused|[Cc]ould not connect|[Cc]an't connect to|ServerSelectionTimeout"
    r"|connection to server .* failed|Docker daemon|docker\.sock|valid Docker environment": (
        "It seems to need a service, such as a database. Start that yourself, on a TCP port: the sandbox reaches "
        "neither Docker nor a Unix socket. Or limit the line to the tests that need none."
    ),
    r"ENOTFOUND|EAI_AGAIN|[Cc]ould not resolve|name resolution|dns error|no such host|UnknownHost|Unknown host"
    r"|Name or service not known|Network is unreachable": (
        "It could not reach a host. Check the network, and the registry or proxy that its package manager is set to."
    ),
    r"\bE40[13]\b|401 Unauthorized|403 Forbidden|[Aa]uthentication (failed|required)": (
        "A registry refused it, and the sandbox holds none of your credentials. Name the installed packages' folder "
        "in .worktreeinclude, which copies it, in place of installing them."
    ),
    r"playwright install|Executable doesn't exist|cypress install": (
        "It needs a browser. Install that once, as the output says, or limit the line to the unit tests."
    ),
    r"pg_config|mysql_config|pkg-config|curl-config|\.h: No such file|Failed (to build|building)|ensurepip": (
        "A package could not be built. Install the system package that the output asks for."
    ),
    r"[Rr]equires-[Pp]ython|[Rr]equires (a different )?Python|EBADENGINE|[Uu]nsupported engine|requires rustc"
    r"|requires go >=|invalid target release|release version \d+ not supported": (
        "It needs another version of its language. Put that version first on your PATH."
    ),
    r"ModuleNotFoundError|No module named|Cannot find (module|package)": (
        "A package is missing. Have `setup` install it, and build whatever the tests import."
    ),
    r"lock ?file|package-lock\.json.* in sync": "The lock file may be out of date. Update it, and commit it.",
}
"""Advice, by the pattern in a command's output that calls for it."""


@dataclass(frozen=True)
class Surroundings:
    """How a fresh worktree differs from the person's checkout."""

    ignored: Sequence[str] = ()
    """The ignored files and folders that only the checkout has."""
    has_uncommitted: bool = False


def failure_advice(result: CommandResult, surroundings: Surroundings) -> list[str]:
    """Return the likely fixes for a command that did not pass, the most certain first."""
    if result.outcome == "timed_out":
        return ["If it waits for input or watches files, make it run once. Otherwise raise project.command_timeout_s."]
    if missing := _MISSING_PROGRAM.search(result.tail):
        program = missing["before"] or missing["after"]
        return [f"The program {program} was not found. Install it on your PATH, or have `setup` install it."]
    advice = [text for pattern, text in _SYMPTOMS.items() if re.search(pattern, result.tail)]
    if files := [path for path in surroundings.ignored if _may_be_needed(path, result.tail)]:
        advice.append(
            f"A worktree lacks what git ignores, such as your {list_some(files)}. "
            "If the command needs that, name it in .worktreeinclude, which has it copied."
        )
    if not advice and surroundings.has_uncommitted:
        advice.append("It ran on the last commit. If it needs your uncommitted changes, commit them.")
    return advice or ["It fails on the last commit. Mend that, or limit the line to what passes."]


def leftover_advice(created: Sequence[str], rewritten: Sequence[str]) -> list[str]:
    """Return the fixes for a check that changes files. Its result would not count in a run."""
    advice = []
    if created:
        advice.append(
            f"It leaves files that git does not ignore: {list_some(created)}. Add them to .gitignore, and commit."
        )
    if rewritten:
        advice.append(f"It changes {list_some(rewritten)}. Commit that change, or use a form of it that only checks.")
    return advice


def validator_advice(role: str, result: CommandResult, written: Sequence[str]) -> list[str]:
    """Return the fixes for a check that fails only in a role's sandbox. `written` is what it makes that git ignores."""
    # Much of what a check writes is a cache that it can do without. What it failed on is in its output.
    needed = [path for path in written if _is_named(path.rstrip("/"), result.tail)] or written
    folders = [path.rstrip("/") for path in needed if path.endswith("/")]
    advice = [f"Teamgraph can run it, but {role} cannot, because its sandbox has most of the worktree read-only."]
    if folders:
        advice.append(f"Add {list_some(folders)} to `scratch` under [roles.{role}], and run `teamgraph apply`.")
    if files := [path for path in needed if not path.endswith("/")]:
        advice.append(f"Have it write {list_some(files)} to /tmp instead.")
    if not needed:
        advice.append(f"Have it write to /tmp, or to a folder that `scratch` under [roles.{role}] names.")
    return advice


def _is_named(path: str, output: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(name) and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", output) is not None


def _may_be_needed(path: str, output: str) -> bool:
    return any(fnmatchcase(path.rpartition("/")[2], glob) for glob in _LOCAL_SETTINGS) or _is_named(path, output)
