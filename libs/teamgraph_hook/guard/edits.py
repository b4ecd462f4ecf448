"""Works out the text that each file would have after a tool call, so that checks see whole files."""

import codecs
import os
from collections.abc import Iterable

from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.endpoints import Edit

MAX_FILE_BYTES = 3_000_000
_MAX_COPIES = 200


class EditedFile:
    """A text is empty for a file that does not exist, and None if it is unknown. Lines end in a line feed."""

    def __init__(self, old: str | None) -> None:
        self.old = old
        self.new = old
        self.fragments: list[tuple[str, str]] = []
        """The old and new text of each edit whose place in the file is unknown."""
        self.source = ""
        """The file that it is a copy of, or was moved from."""
        self.last_text = old
        """What it held last, even if it has been deleted since."""
        self._next_line = 0

    def write(self, text: str | None) -> None:
        self.new = self.last_text = text
        self.fragments, self._next_line = [], 0

    def edit(self, request: AccessRequest) -> None:
        old, new = _clean(request.old_text), _clean(request.new_text)
        if self.new is not None and (edited := self._edited(self.new, old, new, request)) is not None:
            self.new = self.last_text = edited
        elif new and new != old:
            self.fragments.append((old, new))

    def as_edits(self, path: str, *, whole: bool) -> list[Edit]:
        """Return the change as the server takes it. Without `whole`, the unchanged lines at both ends are left out."""
        if self.fragments or self.old is None or self.new is None:
            pairs = [_changed_part(self.old or "", self.new or ""), *self.fragments]
        elif not whole:
            pairs = [_changed_part(self.old, self.new)]
        else:
            return [Edit(path=path, old_text=self.old, new_text=self.new, whole=True)] if self.old != self.new else []
        return [Edit(path=path, old_text=old, new_text=new, whole=False) for old, new in pairs if new]

    def _edited(self, text: str, old: str, new: str, request: AccessRequest) -> str | None:
        if request.placement == "end":
            return text + new
        if not old:
            return None if text else new
        # A client refuses an edit whose text occurs twice, unless it was told to replace all.
        if request.placement == "text" and old in text:
            return text.replace(old, new)
        lines, wanted = text.split("\n"), old.removesuffix("\n").split("\n")
        if (start := _find_lines(lines, wanted, self._next_line)) is None:
            return None
        if old == new:
            self._next_line = start + len(wanted)
            return text
        replacement = new.removesuffix("\n").split("\n") if new else []
        self._next_line = start + len(replacement)
        return "\n".join([*lines[:start], *replacement, *lines[start + len(wanted) :]])


def edited_files(requests: Iterable[AccessRequest]) -> dict[str, EditedFile]:
    """Apply the requests in order, and return the files whose text they tell something of, by their resolved paths."""
    changes = [each for each in requests if each.action in ("write", "edit", "delete") and each.scope != "somewhere"]
    sources = {os.path.realpath(each.source) for each in [each for each in changes if each.source][:_MAX_COPIES]}
    # What leaves a deleted file may turn up in another, but a large deletion is not worth reading.
    reads_deleted = any(each.new_text for each in changes) and len(changes) <= _MAX_COPIES
    files = {source: EditedFile(read_text(source)) for source in sources}
    for request in changes:
        path, source = request.targets()[0], request.source and os.path.realpath(request.source)
        has_text = request.new_text or request.old_text or source in sources
        if path not in files and (has_text or (request.action == "delete" and reads_deleted)):
            files[path] = EditedFile(read_text(path))
        if request.action == "delete":
            for gone in (file for each, file in files.items() if f"{each}/".startswith(f"{path}/")):
                gone.new, gone.fragments = "", []
        elif (file := files.get(path)) is None:
            continue
        elif request.action == "edit":
            file.edit(request)
        elif source in sources:
            file.source = source
            file.write(files[source].last_text)
        else:
            file.write(_clean(request.new_text) or None)
    return files


def read_text(file: str) -> str | None:
    """Return a file's text, which is empty if there is no file, or None if it is binary, too large or unreadable."""
    if not os.path.lexists(file):
        return ""
    if not os.path.isfile(file) or not os.access(file, os.R_OK) or os.path.getsize(file) > MAX_FILE_BYTES:
        return None
    with open(file, "rb") as opened:
        return decode(opened.read())


def decode(data: bytes) -> str | None:
    """Return the text, or None for binary data. In an encoding without a byte order mark, ASCII is still recognised."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8", errors="replace")
    return None if "\0" in text else _clean(text)


def _clean(text: str) -> str:
    # JSON can carry half of a surrogate pair, which the server would refuse.
    valid = text if text.isascii() else text.encode(errors="replace").decode()
    return valid.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _find_lines(lines: list[str], wanted: list[str], first: int) -> int | None:
    """Return where these lines start, looking from `first` on and then before it. Clients overlook spacing, too."""
    starts = sorted(range(len(lines)), key=lambda start: start < first)
    stripped = [line.strip() for line in lines], [line.strip() for line in wanted]
    for ours, theirs in ((lines, wanted), stripped):
        for start in starts:
            if ours[start] == theirs[0] and ours[start : start + len(theirs)] == theirs:
                return start
    return None


def _changed_part(old: str, new: str) -> tuple[str, str]:
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for _ in ("the end", "the start"):
        while before and after and before[-1] == after[-1]:
            del before[-1], after[-1]
        before.reverse()
        after.reverse()
    return "".join(before), "".join(after)
