"""The index on disk: one archive of arrays, each with its checksum."""

import json
import logging
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from teamgraph_core.local.home import private_folder
from teamgraph_memory.index.arrays import NamedArrays
from teamgraph_memory.index.documents import EmbeddingModels
from teamgraph_memory.index.terms import STEMMER_VERSION
from teamgraph_memory.store.port import Cursor

FORMAT = 11
"""Raise it when terms, columns or embedded text change: every index is then rebuilt."""
_FILE = "snapshot.npz"

log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    cursor: Cursor
    parts: dict[str, NamedArrays]


def save(folder: Path, models: EmbeddingModels, snapshot: Snapshot) -> None:
    arrays = {f"{part}.{name}": array for part, saved in snapshot.parts.items() for name, array in saved.items()}
    header = _made_with(models) | {"cursor": astuple(snapshot.cursor), "arrays": list(arrays)}
    private_folder(folder)
    draft = folder / f"draft-{_FILE}"
    np.savez(draft, allow_pickle=False, header=json.dumps(header), **arrays)
    draft.replace(folder / _FILE)


def load(folder: Path, models: EmbeddingModels) -> Snapshot | None:
    """Read a snapshot. Return None if it is missing, damaged, or of another format, model or stemmer."""
    try:
        with (folder / _FILE).open("rb") as file, np.load(file) as archive:
            header = json.loads(archive["header"].item())
            if any(header.get(name) != value for name, value in _made_with(models).items()):
                raise ValueError("its format, model or stemmer has changed")
            parts: dict[str, NamedArrays] = {}
            for entry in header["arrays"]:
                part, name = entry.split(".")
                parts.setdefault(part, {})[name] = archive[entry]
    except FileNotFoundError:
        return None
    except Exception as error:  # What damaged bytes raise in zipfile and NumPy has no common base.
        log.warning("Rebuilding the search index in %s: %s", folder, error)
        return None
    return Snapshot(Cursor(*header["cursor"]), parts)


def _made_with(models: EmbeddingModels) -> dict[str, Any]:
    return {"format": FORMAT, "model": list(models), "stemmer": STEMMER_VERSION}
