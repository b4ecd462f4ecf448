"""What a file's path says about it, whatever the query."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from teamgraph_memory.index.terms import stems

_ENTRY_POINTS = frozenset({"index", "__init__", "mod", "lib", "main"})


@dataclass(frozen=True, slots=True)
class PathTraits:
    name: Sequence[str]
    """Stems, as of the folder too. A folder's entry point goes by the folder's name."""
    folder: Sequence[str]
    depth: int


@lru_cache(maxsize=50_000)
def traits(path: str) -> PathTraits:
    *folders, file = path.split("/")
    name = file.lstrip(".").partition(".")[0]
    *_, folder, own_name = ["", *folders] if folders and name in _ENTRY_POINTS else ["", *folders, name]
    return PathTraits(stems(own_name), stems(folder), len(folders))
