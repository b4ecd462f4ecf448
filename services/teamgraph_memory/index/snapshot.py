"""The index on disk: one archive of arrays, each with its checksum."""

import json
import logging
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from teamgraph_core.local.home import private_folder
from teamgraph_memory.index.arrays import Saved
from teamgraph_memory.index.documents import Models
from teamgraph_memory.store.port import Cursor

FORMAT = 8
"""Raise it when terms, columns or embedded text change: every index is then rebuilt."""
_FILE = "snapshot.npz"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    cursor: Cursor
    parts: dict[str, Saved]


def save(folder: Path, models: Models, snapshot: Snapshot) -> None:
    header = {"format": FORMAT, "model": models, "cursor": astuple(snapshot.cursor)}
    arrays = {f"{part}.{name}": array for part, saved in snapshot.parts.items() for name, array in saved.items()}
    private_folder(folder)
    draft = folder / f"draft-{_FILE}"
    np.savez(draft, allow_pickle=False, header=json.dumps(header | {"arrays": list(arrays)}), **arrays)
    draft.replace(folder / _FILE)


def load(folder: Path, models: Models) -> Snapshot | None:
    """None when it is missing, damaged, or of another format or model."""
    try:
        with (folder / _FILE).open("rb") as file, np.load(file) as archive:
            header = json.loads(archive["header"].item())
            if (header["format"], header["model"]) != (FORMAT, list(models)):
                raise ValueError("its format or model has changed")
            parts: dict[str, Saved] = {}
            for entry in header["arrays"]:
                part, name = entry.split(".")
                parts.setdefault(part, {})[name] = archive[entry]
    except FileNotFoundError:
        return None
    except Exception as error:  # What damaged bytes raise in zipfile and NumPy has no common base.
        log.warning("Rebuilding the search index in %s: %s", folder, error)
        return None
    return Snapshot(Cursor(*header["cursor"]), parts)
