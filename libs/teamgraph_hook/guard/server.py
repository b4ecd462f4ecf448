"""The checks that only the server can make: reservations, and the team's rules."""

import os
from collections.abc import Iterable, Mapping

from teamgraph_core.text import read_text
from teamgraph_hook.events import Payload
from teamgraph_hook.guard.judge import places
from teamgraph_hook.guard.matrix import is_within
from teamgraph_hook.guard.touches import Touch

_MOST_PATHS = 1000
_LARGEST_FILE = 3_000_000
_FINDINGS_SHOWN = 5


def questions(root: str, touches: Iterable[Touch]) -> dict[str, Payload]:
    """The operations to call about these touches, with their arguments."""
    changed = [
        (place[len(root) + 1 :], touch)
        for touch in touches
        if touch.changes_files and touch.deed != "mkdir" and touch.reach != "somewhere"
        for place in places(touch)
        if place != root and is_within(place, root)
    ]
    asked: dict[str, Payload] = {}
    if changed:
        asked["reservation_check"] = {"paths": list(dict.fromkeys(path for path, _ in changed))[:_MOST_PATHS]}
    if edits := [_edit(root, path, touch) for path, touch in changed if touch.new_text]:
        asked["knowledge_check"] = {"edits": edits}
    return asked


def objections(root: str, replies: Mapping[str, Payload]) -> str:
    """Why the change must not be made. Empty if nothing stands against it."""
    reserved = replies.get("reservation_check", {}).get("refusal")
    return "\n".join(filter(None, [reserved, *_findings(root, replies, blocking=True)]))


def warnings(root: str, replies: Mapping[str, Payload]) -> str:
    """The rules that the change goes against, but that do not block it."""
    return "\n".join(_findings(root, replies, blocking=False))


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
