"""Puts what a tool call would do in one working tree into a request of `knowledge_check`, within its limits."""

import json
import os
from collections.abc import Iterator, Sequence

from teamgraph_core.errors import Invalid
from teamgraph_core.paths import repo_relative
from teamgraph_hook.guard.access import files_below, is_real_folder
from teamgraph_hook.guard.edits import EditedFile
from teamgraph_hook.guard.endpoints import Check, Edit
from teamgraph_hook.guard.git_queries import query_git
from teamgraph_hook.guard.worktrees import Changes, Worktrees, relative_to

_MAX_WHOLE_CHARS = 300_000
_MAX_PATHS = 20_000
_MAX_PATH_CHARS = 1024
_MAX_COMMANDS = 1000
_MAX_WORDS = 50
_MAX_WORD_CHARS = 1000
# Together these stay below the limit of a request's body.
_ROOM_FOR_EDITS = 2_500_000
_ROOM_FOR_PATHS = 1_500_000
_ROOM_FOR_COMMANDS = 500_000


class CheckRequest:
    def __init__(self, worktrees: Worktrees, root: str) -> None:
        self._worktrees = worktrees
        self._root = root
        self.body = Check(edits=[], files=[], commands=[], messages=[])
        self.is_complete = True
        """False if something was left out for its size."""

    def add_commands(self, commands: Sequence[Sequence[str]]) -> None:
        # A check looks at how a command starts, and an argument may be a whole script.
        starts = [[_valid(word[:_MAX_WORD_CHARS]) for word in words[:_MAX_WORDS]] for words in commands]
        self.body["commands"] = starts[: self._count_fitting(starts, _MAX_COMMANDS, _ROOM_FOR_COMMANDS)]

    def add_messages(self, messages: Sequence[str]) -> None:
        count = self._count_fitting(messages, _MAX_COMMANDS, _ROOM_FOR_COMMANDS)
        self.body["messages"] = [_valid(message) for message in messages[:count]]

    def add_changes(self, changes: Changes, files: dict[str, EditedFile]) -> None:
        paths = list(filter(_is_sendable, dict.fromkeys(self._touched_paths(changes))))
        self.body["files"] = paths[: self._count_fitting(paths, _MAX_PATHS, _ROOM_FOR_PATHS)]
        own = {path: file for path, file in files.items() if self._worktrees.holding(path) == self._root}
        room, sent = _ROOM_FOR_EDITS, set[str]()
        # A moved file goes with its source or not at all, since alone its old lines would look new.
        for path, file in sorted(own.items(), key=lambda item: not item[1].source):
            group = [each for each in (path, file.source) if each in own and each not in sent]
            edits = [edit for each in group for edit in self._edits(each, own[each])]
            is_copy_in_part = file.source and not all(edit["whole"] for edit in edits)
            size = len(json.dumps(edits))
            sent.update(group)
            if size <= room and not (is_copy_in_part and file.new == files[file.source].last_text):
                room -= size
                self.body["edits"] += edits
            elif not file.source:
                self.is_complete = False

    def _edits(self, target: str, file: EditedFile) -> list[Edit]:
        path = relative_to(self._root, target)
        is_small = max(len(file.old or ""), len(file.new or "")) <= _MAX_WHOLE_CHARS
        # The rest of a file of secrets is not the agent's text, and has no business on the server.
        is_secret = (file.old or file.source) and _holds_secrets(path, file.source)
        whole = (is_small or not (file.old or file.source)) and not is_secret
        return file.as_edits(path, whole=whole) if _is_sendable(path) else []

    def _touched_paths(self, changes: Changes) -> Iterator[str]:
        for path, request in changes:
            target = os.path.join(self._root, path)
            if request.scope == "somewhere":
                paths = [f"{path}/*"] if path else []
            elif request.scope == "tree" and is_real_folder(target):
                inside = files_below(os.path.normpath(target), skipping=self._worktrees.below(target))
                names = query_git(target, "ls-files", "-z") if inside is None else inside
                paths = [os.path.join(path, name) for name in names or []] or [path]
            else:
                paths = [path]
            # Python's compiled files lie among frozen sources, and anyone may delete them.
            yield from (each for each in paths if request.action != "delete" or "__pycache__" not in each.split("/"))

    def _count_fitting(self, items: Sequence[object], limit: int, room: int) -> int:
        for count, item in enumerate(items):
            room -= len(json.dumps(item))
            if room < 0 or count == limit:
                self.is_complete = False
                return count
        return len(items)


def _holds_secrets(*paths: str) -> bool:
    from teamgraph_core.indexing.skipping import is_secret  # Late, because a command alone needs none of it.

    return any(map(is_secret, paths))


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _is_sendable(path: str) -> bool:
    """Return whether the server takes this name. One that it does not would make it refuse the whole request."""
    try:
        return len(repo_relative(path)) <= _MAX_PATH_CHARS and _valid(path) == path
    except Invalid:
        return False
