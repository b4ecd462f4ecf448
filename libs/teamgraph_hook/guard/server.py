"""The checks that only the server can make: reservations, and the team's rules."""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from teamgraph_core.paths import matches
from teamgraph_core.text import read_text
from teamgraph_hook.events import Payload
from teamgraph_hook.guard.judge import places
from teamgraph_hook.guard.touches import Touch, walk
from teamgraph_hook.guard.worktrees import Worktrees, relative_to

Ask = Callable[[dict[str, Payload]], dict[str, Payload]]
"""Calls operations with their arguments, and returns the replies that came."""
Changes = list[tuple[str, Touch]]
"""Paths within one working tree, each with what would be done to it."""

_MOST_PATHS = 1000
_LARGEST_FILE = 3_000_000
_FINDINGS_SHOWN = 5


def check(worktrees: Worktrees, touches: list[Touch], ask: Ask) -> tuple[str, str]:
    """Return why the change must not be made, and the lesser rules that it goes against. Either may be empty."""
    objections, warnings = list[str](), list[str]()
    for root, changes in _by_worktree(worktrees, touches).items():
        paths = list(dict.fromkeys(path for path, touch in changes if path and not _clears_cache(path, touch)))
        questions: dict[str, Payload] = {"reservation_check": {"paths": paths[:_MOST_PATHS]}}
        if edits := [_edit(root, path, touch) for path, touch in changes if touch.new_text]:
            questions["knowledge_check"] = {"edits": edits}
        replies = ask(questions)
        reserved = replies.get("reservation_check", {})
        # A folder's name does not tell whether a glob such as `*.py` selects something in it.
        if reserved.get("globs") and not reserved.get("refusal"):
            files = _every_file(worktrees, root, changes)
            taken = (file for file in files if any(matches(file, glob) for glob in reserved["globs"]))
            if named := list(islice(taken, _FINDINGS_SHOWN)):
                reserved = ask({"reservation_check": {"paths": named}}).get("reservation_check", {})
        objections += filter(None, [reserved.get("refusal"), *_findings(root, replies, blocking=True)])
        warnings += _findings(root, replies, blocking=False)
    return "\n".join(objections), "\n".join(warnings)


def _by_worktree(worktrees: Worktrees, touches: list[Touch]) -> dict[str, Changes]:
    changes: dict[str, Changes] = {}
    for touch in touches:
        if touch.changes_files and touch.deed != "mkdir" and touch.reach != "somewhere":
            for place in places(touch):
                enclosed = worktrees.below(place) if touch.reach == "tree" else []
                for root in filter(None, [worktrees.holding(place), *enclosed]):
                    changes.setdefault(root, []).append((relative_to(root, place), touch))
    return changes


def _every_file(worktrees: Worktrees, root: str, changes: Changes) -> Iterator[str]:
    for path, touch in changes:
        place = os.path.normpath(os.path.join(root, path))
        if not _clears_cache(path, touch):
            yield from filter(None, [path])
            if touch.reach == "tree" and not os.path.islink(place):
                yield from (os.path.join(path, file) for file in walk(place, skipping=worktrees.below(place)))


def _clears_cache(path: str, touch: Touch) -> bool:
    """Tell whether this only deletes Python's compiled files, which lie among the sources that others reserve."""
    return touch.deed == "delete" and "__pycache__" in path.split("/")


def _findings(root: str, replies: Mapping[str, Payload], *, blocking: bool) -> list[str]:
    def blocks(finding: Payload) -> bool:
        # In a file that exists, the line that a rule requires may come with another edit.
        is_final = finding["kind"] == "forbidden" or not os.path.exists(os.path.join(root, finding["path"]))
        return bool(finding["gate"] and is_final)

    findings = replies.get("knowledge_check", {}).get("findings", [])
    return [finding["message"] for finding in findings if blocks(finding) == blocking][:_FINDINGS_SHOWN]


def _edit(root: str, path: str, touch: Touch) -> Payload:
    """Whole lines where they can be had, since a rule's pattern may span more of a line than the edit does."""
    before = _content(os.path.join(root, path))
    if touch.deed == "write":
        return {"path": path, "new_text": touch.new_text, "old_text": before}
    if touch.old_text and touch.old_text in before:
        return {"path": path, "new_text": before.replace(touch.old_text, touch.new_text), "old_text": before}
    return {"path": path, "new_text": touch.new_text, "old_text": touch.old_text}


def _content(file: str) -> str:
    if not os.path.isfile(file) or not os.access(file, os.R_OK) or os.path.getsize(file) > _LARGEST_FILE:
        return ""
    return read_text(file)
