"""Notes as a folder of Markdown that Obsidian opens."""

import hashlib
import json
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import yaml

from teamgraph_core.errors import Invalid
from teamgraph_core.local.state_files import read_state
from teamgraph_runtime.wikilinks import retargeted

Note = dict[str, Any]

_MANIFEST = ".teamgraph-export.json"
_PROPERTIES = ("id", "author", "time", "lane", "branch", "valid_from", "valid_until", "cites")
_NOT_IN_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|#^\[\]]+')
_LONGEST_NAME_BYTES = 150


def pages(notes: Sequence[Note]) -> dict[str, str]:
    """File name to content: a page for each note, and one for each day of the journal."""
    # Where two notes share a title, the one that still holds gets the plain name and so the links.
    ordered = sorted(notes, key=lambda note: ("superseded_by" in note, note["time"]))
    names = _names(ordered)
    by_title = {note["title"].casefold(): names[note["id"]] for note in reversed(ordered) if "title" in note}

    def body(note: Note) -> str:
        text = retargeted(note["text"], lambda title: by_title.get(title.strip().casefold(), title))
        return "\n\n".join(filter(None, [text.strip(), _link_list(note, names)])) + "\n"

    written = {f"{names[note['id']]}.md": _front_matter(note) + body(note) for note in ordered if "journal" not in note}
    entries = sorted((note for note in notes if "journal" in note), key=lambda note: note["time"])
    for day, of_day in groupby(entries, lambda note: note["journal"]):
        sections = (f"## {note['time'][11:16]} {note['author']}\n\n{body(note)}" for note in of_day)
        written[f"Journal/{day}.md"] = "\n".join(sections)
    return written


def write_vault(folder: Path, wanted: dict[str, str]) -> list[str]:
    """Bring the folder up to date. Returns the files that were left alone, because someone else wrote them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ours = read_state(folder / _MANIFEST)
        foreign = []
        for name in sorted({*wanted, *ours}):
            file = folder / name
            if not file.resolve().is_relative_to(folder.resolve()):
                continue
            if file.exists() and _digest(file.read_bytes()) != ours.get(name):
                foreign.append(name)
            elif name in wanted:
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(wanted[name].encode())
                ours[name] = _digest(wanted[name].encode())
            else:
                file.unlink(missing_ok=True)
                del ours[name]
        (folder / _MANIFEST).write_text(json.dumps(ours, indent=1))
    except OSError as error:
        raise Invalid(f"{error.filename} cannot be written: {error.strerror}.") from error
    return foreign


def _names(notes: Sequence[Note]) -> dict[str, str]:
    names, taken = {}, set()
    for note in notes:
        plain = " ".join(_NOT_IN_NAMES.sub(" ", note.get("title") or " ".join(note["text"].split()[:8])).split())
        name = plain.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore").strip(". ") or note["id"]
        if "journal" in note:
            name = f"Journal/{note['journal']}"
        elif name.casefold() in taken:
            name = f"{name} ({note['id']})"
        taken.add(name.casefold())
        names[note["id"]] = name
    return names


def _front_matter(note: Note) -> str:
    properties = {name: note[name] for name in _PROPERTIES if name in note}
    if "title" in note:
        properties["aliases"] = [note["title"]]
    if "tags" in note:
        properties["tags"] = ["-".join(tag.split()) for tag in note["tags"]]
    return f"---\n{yaml.safe_dump(properties, allow_unicode=True, sort_keys=False)}---\n"


def _link_list(note: Note, names: dict[str, str]) -> str:
    links = [(link["label"], link.get("id")) for link in note.get("links", ()) if link["label"] != "wikilink"]
    links += [(field.replace("_", " "), note.get(field)) for field in ("supersedes", "superseded_by")]
    return "\n".join(f"- {label}: [[{names[id]}]]" for label, id in links if id in names)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
