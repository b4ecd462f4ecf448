"""The checks that only the server can make: reservations, and the team's rules."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol

from teamgraph_core.client.http import Client, Endpoint, ReplyT, RequestT
from teamgraph_core.paths import matches
from teamgraph_hook.guard.access import AccessRequest, walk
from teamgraph_hook.guard.endpoints import KNOWLEDGE_CHECK, RESERVATION_CHECK, Check, Edit, Finding, ReservationCheck
from teamgraph_hook.guard.worktrees import Changes, Worktrees

_MAX_PATHS = 1000
_MAX_FILE_BYTES = 3_000_000
_MAX_SHOWN = 5


class StartCall(Protocol):
    def __call__(self, endpoint: Endpoint[RequestT, ReplyT], request: RequestT) -> Callable[[], ReplyT | None]:
        """Start a call, and return a function that waits for its reply. The reply is None if a failure was ignored."""


def sequential_calls(client: Client) -> StartCall:
    """Return a `StartCall` that makes one call after the other, and raises every failure."""
    return lambda endpoint, request: lambda: client.request(endpoint, request)


def check_changes(worktrees: Worktrees, by_root: dict[str, Changes], start_call: StartCall) -> tuple[str, str]:
    """Return why the change must not be made, and the non-blocking rules that it breaks. Either may be empty."""
    refusals, warnings = list[str](), list[str]()
    for root, changes in by_root.items():
        edits = [edit for path, request in changes if (edit := _edit(root, path, request))]
        rule_check = start_call(KNOWLEDGE_CHECK, Check(edits=edits)) if edits else None
        if refusal := _reservation_refusal(worktrees, root, changes, start_call):
            refusals.append(refusal)
        if rule_check and (checked := rule_check()):
            refusals += [each["message"] for each in checked["findings"] if _blocks(root, each)][:_MAX_SHOWN]
            warnings += [each["message"] for each in checked["findings"] if not _blocks(root, each)][:_MAX_SHOWN]
    return "\n".join(refusals), "\n".join(warnings)


def _reservation_refusal(worktrees: Worktrees, root: str, changes: Changes, start_call: StartCall) -> str:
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


def _blocks(root: str, finding: Finding) -> bool:
    # In a file that exists, the line that a rule requires may come with another edit.
    is_certain = finding["kind"] == "forbidden" or not os.path.exists(os.path.join(root, finding["path"]))
    return finding["gate"] and is_certain


def _edit(root: str, path: str, request: AccessRequest) -> Edit | None:
    lines = added_lines(os.path.join(root, path), request) if request.new_text else []
    return Edit(path=path, new_text="".join(f"{line}\n" for line in lines)) if lines else None


def added_lines(file: str, request: AccessRequest) -> list[str]:
    """Return the lines that a change adds, which are all that rules look at. A line that only moves is not new.

    They are whole lines where the file gives them, since a rule's pattern may span more of a line than an edit does.
    """
    old, new, content = request.old_text, request.new_text, _read(file)
    if request.action == "write":
        old = content
    elif old and old in content:
        old, new = content, content.replace(old, new)
    return list((_count_lines(new) - _count_lines(old)).elements())


def _count_lines(text: str) -> Counter[str]:
    return Counter(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n"))


def _read(file: str) -> str:
    if not os.path.isfile(file) or not os.access(file, os.R_OK) or os.path.getsize(file) > _MAX_FILE_BYTES:
        return ""
    # An edit to a file in another encoding is still checked, and its ASCII lines are recognised.
    with open(file, encoding="utf-8-sig", errors="replace") as opened:
        return opened.read()
