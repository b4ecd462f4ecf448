"""The index on disk: Tantivy's folder, and one file with everything else and the checksums of that folder."""

import json
import logging
import zlib
from dataclasses import astuple, dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from teamgraph_memory.index.arrays import Saved
from teamgraph_memory.store.port import Cursor

FORMAT = 2
"""Raise it when terms, columns or embedded text change: every index is then rebuilt."""
KEYWORDS = "keywords"
_FILE = "snapshot.npz"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    cursor: Cursor
    parts: dict[str, Saved]


def save(folder: Path, model: str, snapshot: Snapshot) -> None:
    header = {"made_of": _made_of(folder, model), "cursor": astuple(snapshot.cursor)}
    arrays = {f"{part}.{name}": array for part, saved in snapshot.parts.items() for name, array in saved.items()}
    draft = folder / f"draft-{_FILE}"
    np.savez(draft, allow_pickle=False, header=json.dumps(header), **arrays)
    draft.replace(folder / _FILE)


def load(folder: Path, model: str) -> Snapshot | None:
    """None when it is missing, damaged, or of another format or model."""
    try:
        with (folder / _FILE).open("rb") as file, np.load(file) as archive:
            header = json.loads(archive["header"].item())
            if header["made_of"] != _made_of(folder, model):
                raise ValueError("its format, model or keyword files have changed")
            parts: dict[str, Saved] = {}
            for entry in set(archive.files) - {"header"}:
                part, name = entry.split(".")
                parts.setdefault(part, {})[name] = archive[entry]
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError) as error:
        log.warning("Rebuilding the search index in %s: %s", folder, error)
        return None
    return Snapshot(Cursor(*header["cursor"]), parts)


def _made_of(folder: Path, model: str) -> dict[str, object]:
    files = [file for file in (folder / KEYWORDS).iterdir() if file.suffix != ".lock"]
    return {"format": FORMAT, "model": model, "files": {file.name: zlib.crc32(file.read_bytes()) for file in files}}
