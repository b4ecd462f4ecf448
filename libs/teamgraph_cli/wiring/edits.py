"""Changes to a repository's files: all planned first, so that one unreadable file leaves every file alone."""

import codecs
import contextlib
import difflib
import json
import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from teamgraph_cli.text import decode
from teamgraph_cli.wiring.clients import CLIENTS, Wiring, parts_of
from teamgraph_cli.wiring.formats import Part
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.git import GitFailed, run_git

_LINE = re.compile(r".*\n|.+")
_OUR_ENTRY = re.compile(r'teamgraph-hook|"teamgraph"\s*:|mcp_servers\.teamgraph')


@dataclass(frozen=True)
class Edit:
    root: Path
    name: str
    before: bytes | None
    after: bytes | None

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"

    def text(self) -> str:
        """Return the file's text after the edit."""
        return decode(self.after or b"")

    def diff(self) -> str:
        old, new = decode(self.before or b"").splitlines(), self.text().splitlines()
        return "\n".join(difflib.unified_diff(old, new, f"a/{self.name}", f"b/{self.name}", lineterm=""))

    def apply(self) -> None:
        path = self.root / self.name
        try:
            if self.after is None:
                self._remove(path)
            else:
                self._write(path, self.after)
        except OSError as error:
            raise Invalid(f"{path} cannot be written: {error.strerror}.") from error

    def _write(self, path: Path, content: bytes) -> None:
        path.parent.mkdir(exist_ok=True)
        temporary = path.with_name(f".{path.name}.teamgraph")
        temporary.write_bytes(content)
        if self.before is not None:
            shutil.copymode(path, temporary)
        temporary.replace(path)

    def _remove(self, path: Path) -> None:
        path.unlink()
        with contextlib.suppress(OSError):
            if path.parent != self.root:
                path.parent.rmdir()


def plan_install(root: Path, clients: Iterable[str], wiring: Wiring) -> list[Edit]:
    """Plan to add our part to each client's files. Raises Invalid, naming a file that cannot be read."""
    return _distinct(plan_edit(root, name, part.add) for name, part in _parts(clients, wiring).items())


def plan_uninstall(root: Path, clients: Iterable[str]) -> list[Edit]:
    """Plan to remove our part, except from a file that another wired client needs. Raises Invalid."""
    leaving, wiring = list(clients), Wiring.here(fail_closed=False)
    staying = _parts((client for client in CLIENTS if client not in leaving and is_wired(root, client)), wiring)
    needed = {(root / name).resolve() for name in staying}
    parts = {name: part for name, part in _parts(leaving, wiring).items() if (root / name).resolve() not in needed}
    edits = (plan_edit(root, name, part.remove) for name, part in parts.items() if (root / name).exists())
    return _distinct(map(_kept_if_committed_empty, edits))


def is_wired(root: Path, client: str) -> bool:
    return any(_OUR_ENTRY.search(decode(file.read_bytes())) for file in settings_files(root, client))


def settings_files(root: Path, client: str) -> list[Path]:
    """Return the existing files that would hold the client's server and hooks."""
    return [root / name for name in CLIENTS[client].parts(Wiring.here(fail_closed=False)) if (root / name).is_file()]


def plan_edit(root: Path, name: str, change: Callable[[str], str]) -> Edit:
    """Change a file's text, keeping its encoding and line ends. A file that is left empty is removed."""
    path = (root / name).resolve()
    if not path.is_relative_to(root):
        raise Invalid(
            f"{root / name} is a link that leaves the repository. Replace it with a file, and run this again."
        )
    try:
        before = path.read_bytes() if path.exists() else None
        after = _changed(before or b"", change)
    except (ValueError, OSError, RecursionError) as error:
        raise Invalid(
            f"{root / name} cannot be read: {error}. Mend it and run this again; nothing was changed."
        ) from error
    return Edit(root, str(path.relative_to(root)), before, before if after == (before or b"") else after or None)


def _changed(content: bytes, change: Callable[[str], str]) -> bytes:
    # A guessed legacy encoding might not write the same bytes back. Read as UTF-8, they pass through as surrogates.
    encoding = "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else json.detect_encoding(content)
    stored = content.decode(encoding, errors="surrogateescape")
    bom = "\ufeff" if stored.startswith("\ufeff") else ""
    old = stored.removeprefix(bom)
    line_end = "\r\n" if "\r\n" in old else "\n"
    final_end = line_end if old and not old.endswith("\n") else ""
    new = _with_line_ends(change((old + final_end).replace("\r\n", "\n")), old + final_end, line_end).removesuffix(
        final_end
    )
    if new == old:
        return content
    return (bom + new).encode(encoding, errors="surrogateescape") if new else b""


def _with_line_ends(new: str, old: str, line_end: str) -> str:
    """End new lines in `line_end`. A line that stays keeps its own end, in a file that mixes them."""
    old_lines, lines = _LINE.findall(old), _LINE.findall(new.replace("\n", line_end))
    before, after = ([line.rstrip("\r\n") for line in each] for each in (old_lines, lines))
    for was, now, count in difflib.SequenceMatcher(None, before, after).get_matching_blocks():
        lines[now : now + count] = old_lines[was : was + count]
    return "".join(lines)


def _kept_if_committed_empty(edit: Edit) -> Edit:
    """Restore a file that was committed empty. Only git knows that it was there before we came."""
    if edit.after is not None or not (edit.root / ".git").exists():
        return edit
    try:
        committed = run_git(edit.root, "show", f"HEAD:{edit.name}")
    except GitFailed:
        return edit
    return replace(edit, after=committed) if "".join(decode(committed).split()) in ("", "{}") else edit


def _parts(clients: Iterable[str], wiring: Wiring) -> dict[str, Part]:
    return {name: part for client in clients for name, part in parts_of(client, wiring).items()}


def _distinct(edits: Iterable[Edit]) -> list[Edit]:
    # CLAUDE.md is often a link to AGENTS.md.
    return list({edit.name: edit for edit in edits if edit.after != edit.before}.values())
