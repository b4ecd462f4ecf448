"""The checks that only the server can make: reservations, and the team's rules."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from teamgraph_core.client.http import Client, Endpoint, ReplyT, RequestT
from teamgraph_core.paths import matches
from teamgraph_hook.guard.access import AccessRequest, walk
from teamgraph_hook.guard.check_requests import CheckRequest
from teamgraph_hook.guard.edits import edited_files
from teamgraph_hook.guard.endpoints import (
    KNOWLEDGE_CHECK,
    RESERVATION_CHECK,
    Check,
    Finding,
    ReservationCheck,
    is_in_code,
)
from teamgraph_hook.guard.git_queries import query_git
from teamgraph_hook.guard.worktrees import Changes, Worktrees

_MAX_PATHS = 1000
_MAX_SHOWN = 5
_MESSAGE_HOOKS = ("prepare-commit-msg", "commit-msg")
_TOO_LARGE = "Teamgraph checked only part of this call against the rules, as it is too large. The gate checks the rest."


class StartCall(Protocol):
    def __call__(self, endpoint: Endpoint[RequestT, ReplyT], request: RequestT) -> Callable[[], ReplyT | None]:
        """Start a call, and return a function that waits for its reply. The reply is None if a failure was ignored."""


class Verdict(NamedTuple):
    refusals: list[str]
    warnings: list[str]
    """The rules that are broken without blocking."""
    unchecked: dict[str, str]
    """What could not be checked, by the id of its rule. The key is empty if it concerns all rules."""
    kinds: list[str] | None
    """The kinds of check that are in force, or None if the server did not say."""


def sequential_calls(client: Client) -> StartCall:
    """Return a `StartCall` that makes one call after the other, and raises every failure."""
    return lambda endpoint, request: lambda: client.request(endpoint, request)


def check_call(
    worktrees: Worktrees, requests: list[AccessRequest], start_call: StartCall, commands: Sequence[Sequence[str]] = ()
) -> Verdict:
    """Hold what a tool call would change, commit and run against the reservations and the rules."""
    verdict, by_root = Verdict([], [], {}, None), worktrees.changes(requests)
    for root, request in _check_requests(worktrees, by_root, requests, commands).items():
        rule_check = start_call(KNOWLEDGE_CHECK, request.body)
        if refusal := _reservation_refusal(worktrees, root, by_root.get(root, []), start_call):
            verdict.refusals.append(refusal)
        if checked := rule_check():
            verdict = verdict._replace(kinds=checked.get("kinds", []))
            _add_findings(verdict, root, _without_moved(root, request.body, checked["findings"], start_call))
            if verdict.kinds and not request.is_complete:
                verdict.unchecked[""] = _TOO_LARGE
    return verdict


def _check_requests(
    worktrees: Worktrees, by_root: dict[str, Changes], requests: list[AccessRequest], commands: Sequence[Sequence[str]]
) -> dict[str, CheckRequest]:
    checks = {root: CheckRequest(worktrees, root) for root in by_root or [worktrees.root]}
    files = edited_files(requests) if by_root else {}
    for root, changes in by_root.items():
        checks[root].add_changes(changes, files)
    # All working trees have the same rules, so these are sent once.
    first = next(iter(checks.values()))
    first.add_commands(commands)
    commits = [each for each in requests if each.action == "commit" and worktrees.holding(os.path.realpath(each.path))]
    first.add_messages([each.new_text for each in commits])
    return checks


def _without_moved(root: str, request: Check, findings: list[Finding], start_call: StartCall) -> list[Finding]:
    """Leave out the findings in code that only moves. Looking for its source takes git, so it waits for a finding."""
    in_code = [each for each in findings if is_in_code(each)]
    if not in_code:
        return findings
    from teamgraph_hook.guard.moves import as_moves  # Late, because most edits break no rule.

    edits = as_moves(root, request["edits"], {each["path"] for each in in_code})
    if not edits or not (checked := start_call(KNOWLEDGE_CHECK, Check(edits=edits))()):
        return findings
    remaining = {each["id"] for each in checked["findings"]}
    return [each for each in findings if each not in in_code or each["id"] in remaining]


def _add_findings(verdict: Verdict, root: str, findings: list[Finding]) -> None:
    refusals, warnings = dict[str, None](), dict[str, None]()
    for finding in findings:
        text = f"{finding['path']}: {finding['message']}" if finding["path"] else finding["message"]
        if finding["kind"] == "unchecked":
            verdict.unchecked[finding["rule_id"]] = text
        else:
            (refusals if _blocks(root, finding) else warnings)[text] = None
    verdict.refusals.extend(islice(refusals, _MAX_SHOWN))
    verdict.warnings.extend(islice(warnings, _MAX_SHOWN))


def _blocks(root: str, finding: Finding) -> bool:
    if not finding["gate"] or finding["kind"] == "forbidden":
        return finding["gate"]
    # What a file lacks may come with another edit, and what a message lacks with one of git's hooks.
    return finding.get("check") == "commit" and not _has_message_hook(root)


def _has_message_hook(root: str) -> bool:
    folders = query_git(root, "rev-parse", "--git-path", "hooks", separator="\n") or []
    return any(os.access(os.path.join(root, folder, name), os.X_OK) for folder in folders for name in _MESSAGE_HOOKS)


def _reservation_refusal(worktrees: Worktrees, root: str, changes: Changes, start_call: StartCall) -> str:
    if not (changes := [(path, each) for path, each in changes if each.scope != "somewhere"]):
        return ""
    # Python's compiled files lie among the sources that others reserve, and anyone may delete them.
    changes = [
        (path, each) for path, each in changes if each.action != "delete" or "__pycache__" not in path.split("/")
    ]
    paths = list(dict.fromkeys(path for path, _ in changes if path))
    reserved = start_call(RESERVATION_CHECK, ReservationCheck(paths=paths[:_MAX_PATHS]))() or {}
    # A folder's name does not tell whether a glob such as `*.py` selects something in it.
    if (globs := reserved.get("globs")) and not reserved.get("refusal"):
        files = (file for file in _all_files(worktrees, root, changes) if any(matches(file, glob) for glob in globs))
        if paths := list(islice(files, _MAX_SHOWN)):
            reserved = start_call(RESERVATION_CHECK, ReservationCheck(paths=paths))() or {}
    return reserved.get("refusal", "")


def _all_files(worktrees: Worktrees, root: str, changes: Changes) -> Iterator[str]:
    for path, request in changes:
        target = os.path.normpath(os.path.join(root, path))
        if path:
            yield path
        if request.scope == "tree" and not os.path.islink(target):
            yield from (os.path.join(path, file) for file in walk(target, skipping=worktrees.below(target)))
