"""The diff that the model reads for `ask` checks. No other line of a change leaves the checkout."""

import difflib
import json
from collections.abc import Sequence

from teamgraph_checks.change import Change, FileChange
from teamgraph_checks.scope import Scope
from teamgraph_contracts.operations.enforcement import MAX_DIFF_CHARS, EnforcedRule


def diff_for_model(rules: Sequence[EnforcedRule], change: Change) -> tuple[str, list[str]]:
    """Return the diff of the files that an `ask` check covers, and those of them that do not fit in one request."""
    scopes = [Scope.of(change, rule, check) for rule in rules for check in rule.checks if check.kind == "ask"]
    # A file that moves under a question is new to it, and that version has the most to show.
    files = sorted((file for scope in scopes for file in scope.files), key=lambda file: file.status == "added")
    diffs = {path: _unified_diff(file) for path, file in {file.path: file for file in files}.items()}
    room, unread = MAX_DIFF_CHARS, []
    for path in sorted(diffs, key=lambda path: len(diffs[path])):
        room -= len(json.dumps(diffs[path]))
        if room < 0:
            unread.append(path)
    return "".join(diff for path, diff in diffs.items() if path not in unread), unread


def _unified_diff(file: FileChange) -> str:
    """Return a diff with context, also for text that git calls binary."""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (file.old_text(), file.new_text()))
    source = "/dev/null" if file.status == "added" else _quoted(f"a/{file.old_path or file.path}")
    target = "/dev/null" if file.status == "deleted" else _quoted(f"b/{file.path}")
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, source, target, lineterm=""))


def _quoted(path: str) -> str:
    """Quote a path as git does."""
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in path.encode()
    )
    return path if escaped == path else f'"{escaped}"'
