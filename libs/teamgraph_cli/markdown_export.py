"""Exports notes as a folder of Markdown files that Obsidian opens."""

import hashlib
import json
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import yaml

from teamgraph_cli.output import join_present
from teamgraph_contracts.operations.notes import Entry
from teamgraph_core.errors import Invalid
from teamgraph_core.local.state_files import read_state
from teamgraph_runtime.wikilinks import retargeted

_MANIFEST = ".teamgraph-export.json"
_PROPERTIES = ("id", "author", "time", "lane", "branch", "valid_from", "valid_until", "cites")
_UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|#^\[\]]+')
_MAX_NAME_BYTES = 150


def render_pages(notes: Sequence[Entry]) -> dict[str, str]:
    """Return the content of each file by its name: a page for each note, and one for each day of the journal."""
    by_time = sorted(notes, key=lambda note: note.time or "")
    # Where two notes share a title, the one that still holds gets the plain name and so the links.
    ordered = sorted(by_time, key=lambda note: note.superseded_by is not None)
    names = _page_names(ordered)
    by_title = {note.title.casefold(): names[note.id] for note in reversed(ordered) if note.title}

    def body(note: Entry) -> str:
        text = retargeted(note.text, lambda title: by_title.get(title.strip().casefold(), title))
        return join_present("\n\n", text.strip(), _link_list(note, names)) + "\n"

    pages = {f"{names[note.id]}.md": _front_matter(note) + body(note) for note in ordered if not note.journal}
    for day, entries in groupby((note for note in by_time if note.journal), lambda note: note.journal):
        sections = (f"## {(note.time or '')[11:16]} {note.author}\n\n{body(note)}" for note in entries)
        pages[f"Journal/{day}.md"] = "\n".join(sections)
    return pages


def write_pages(folder: Path, pages: dict[str, str]) -> list[str]:
    """Bring the folder up to date, and return the files that were left alone because someone else wrote them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        digests = read_state(folder / _MANIFEST)
        left_alone = []
        for name in sorted({*pages, *digests}):
            file = folder / name
            if not file.resolve().is_relative_to(folder.resolve()):
                continue
            if file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() != digests.get(name):
                left_alone.append(name)
            elif name in pages:
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(content := pages[name].encode())
                digests[name] = hashlib.sha256(content).hexdigest()
            else:
                file.unlink(missing_ok=True)
                del digests[name]
        (folder / _MANIFEST).write_text(json.dumps(digests, indent=1))
    except OSError as error:
        raise Invalid(f"{error.filename} cannot be written: {error.strerror}.") from error
    return left_alone


def _page_names(notes: Sequence[Entry]) -> dict[str, str]:
    names, taken = {}, set()
    for note in notes:
        plain = " ".join(_UNSAFE_IN_NAMES.sub(" ", note.title or " ".join(note.text.split()[:8])).split())
        name = plain.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(". ") or note.id
        if note.journal:
            name = f"Journal/{note.journal}"
        elif name.casefold() in taken:
            name = f"{name} ({note.id})"
        taken.add(name.casefold())
        names[note.id] = name
    return names


def _front_matter(note: Entry) -> str:
    fields = note.to_wire()
    properties = {name: fields[name] for name in _PROPERTIES if name in fields}
    if note.title:
        properties["aliases"] = [note.title]
    if note.tags:
        properties["tags"] = ["-".join(tag.split()) for tag in note.tags]
    return f"---\n{yaml.safe_dump(properties, allow_unicode=True, sort_keys=False)}---\n"


def _link_list(note: Entry, names: dict[str, str]) -> str:
    links = [(link.label, link.id) for link in note.links or [] if link.label != "wikilink"]
    links += [("supersedes", note.supersedes), ("superseded by", note.superseded_by)]
    return "\n".join(f"- {label}: [[{names[id]}]]" for label, id in links if id in names)
