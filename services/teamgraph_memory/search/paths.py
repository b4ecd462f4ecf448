"""What a file's path says about it, whatever the query."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from teamgraph_memory.code.naming import is_test
from teamgraph_memory.index.terms import stems

_SIDELINE = re.compile(
    r"(?:^|/)(?:_?examples?|samples?|demos?|bench(?:es|marks?)?|fixtures?|vendor(?:ed)?|third_party|legacy|deprecated)/"
    r"|\.d\.ts$|\.pyi$|(?:^|/)(?i:change(?:log|s))[^/]*$"
)
_SIDELINE_WORDS = frozenset(stems("test spec example sample demo benchmark fixture vendor legacy deprecated changelog"))
_ENTRANCES = frozenset({"index", "__init__", "mod", "lib", "main"})


@dataclass(frozen=True, slots=True)
class PathTraits:
    name: Sequence[str]
    """Stems, as of the folder too. A folder's entrance goes by the folder's name."""
    folder: Sequence[str]
    depth: int
    is_entrance: bool
    """Such as `index.js`, which often only passes on what the files beside it define."""
    is_sideline: bool
    """Tests, examples and the like, which repeat the words of the real thing."""
    asked_for_by: frozenset[str]
    """The stems by which a query asks for this sideline."""


@lru_cache(maxsize=50_000)
def traits(path: str) -> PathTraits:
    *folders, file = path.split("/")
    name = file.lstrip(".").partition(".")[0]
    *_, folder, own_name = ["", *folders] if folders and name in _ENTRANCES else ["", *folders, name]
    is_sideline = is_test(path) or bool(_SIDELINE.search(path))
    return PathTraits(
        name=stems(own_name),
        folder=stems(folder),
        depth=len(folders),
        is_entrance=name in _ENTRANCES,
        is_sideline=is_sideline,
        asked_for_by=_SIDELINE_WORDS.intersection(chain(*map(stems, path.split("/"))) if is_sideline else ()),
    )
