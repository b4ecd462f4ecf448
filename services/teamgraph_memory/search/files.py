"""What speaks for a chunk of code or documentation."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np

from teamgraph_memory.code.naming import is_test
from teamgraph_memory.index.adjacency import Link
from teamgraph_memory.index.arrays import Floats, Ints, at, greatest, scaled
from teamgraph_memory.index.terms import stems
from teamgraph_memory.search.matching import Clue, Matches
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View

_SIDELINE = re.compile(
    r"(?:^|/)(?:_?examples?|samples?|demos?|bench(?:es|marks?)?|fixtures?|vendor(?:ed)?|third_party|legacy|deprecated)/"
    r"|\.d\.ts$|\.pyi$|(?:^|/)(?i:change(?:log|s))[^/]*$"
)
_SIDELINE_WORDS = frozenset(stems("test spec example sample demo benchmark fixture vendor legacy deprecated changelog"))
_FOLDER_FILES = frozenset({"index", "__init__", "mod", "lib", "main"})
_QUALIFIER = re.compile(r"\.|::|->|#|\\")
_MOST_NAMED = 200
_SHORTEST_PREFIX = 3


def reached(matches: Matches) -> Ints:
    """The chunks that define a symbol, or belong to a file, that the query names."""
    named = _named(matches.view, matches.query)[:_MOST_NAMED]
    return matches.view.steps(named).along(Link.DEFINES.back, Link.PART_OF.back).end[:_MOST_NAMED]


def clues(matches: Matches, chunks: Ints, inflow: Floats) -> dict[str, Clue]:
    view, query = matches.view, matches.query
    steps = view.steps(chunks)
    files, file_of = np.unique(steps.along(Link.PART_OF).ends(len(chunks)), return_inverse=True)
    defined, named = steps.along(Link.DEFINES), _named(view, query)
    defines_named = greatest(defined.start, np.isin(defined.end, named) * _prominence(view, defined.end), len(chunks))
    is_named = np.maximum(defines_named, np.isin(files, named)[file_of])
    described = greatest(defined.start, _described(view, query, defined.end), len(chunks))
    of_files = _file_clues(matches, files, inflow)
    return {
        "keyword": Clue("keyword", 1.2, matches.keyword[chunks]),
        "vector": Clue("vector", 1.1, matches.vector[chunks]),
        "named": Clue("graph", 2.5 if query.is_name else 0.8, is_named),
        "described": Clue("graph", 1.4, described),
        "described in file": Clue("graph", 1.2, greatest(file_of, described, len(files))[file_of]),
        "rank": Clue("pagerank", 0.2, np.sqrt(scaled(inflow[chunks]))),
    } | {name: clue._replace(values=clue.values[file_of]) for name, clue in of_files.items()}


def _file_clues(matches: Matches, files: Ints, inflow: Floats) -> dict[str, Clue]:
    view, asked = matches.view, matches.query.stems
    paths = [view.index.rows.paths.strings[code] for code in at(view.index.rows["path"], files).tolist()]
    steps = view.steps(np.maximum(files, 0))
    parts = steps.along(Link.PART_OF.back)
    size = np.maximum(np.bincount(parts.start, minlength=len(files)), 1)
    # Between a sum, which favours long files, and a mean, which favours short ones.
    evidence = np.bincount(parts.start, matches.direct[parts.end] ** 2, len(files)) / np.sqrt(size)
    uses = np.bincount(steps.along(Link.READ.back, Link.EDITED.back).start, minlength=len(files))
    return {
        "file name": Clue("graph", 1.6, np.array([_share_asked(_file_name(path), asked) for path in paths])),
        "folder name": Clue("graph", 0.7, np.array([_share_asked(_folder_name(path), asked) for path in paths])),
        "whole file": Clue("graph", 2.3, np.sqrt(scaled(evidence))),
        "file rank": Clue("pagerank", 1.0, np.sqrt(scaled(at(inflow, files)))),
        "in use": Clue("prior", 0.5, uses / (uses + 3)),
        "sideline": Clue("prior", -2.5, np.array([_is_sideline(path, asked) for path in paths], float)),
    }


def _named(view: View, query: Query) -> Ints:
    """The symbols and files that the query writes out exactly."""
    rows = view.index.rows
    names = [name.replace("\\", "/") for name in query.names]
    endings = tuple(f"/{name}" for name in names if "." in name)
    paths = [code for code, path in enumerate(rows.paths.strings) if f"/{path}".endswith(endings)] if endings else []
    symbols = filter(None, (rows.symbols.codes.get(_QUALIFIER.split(name)[-1]) for name in query.names))
    found = rows.among("symbol", symbols) | (rows["is_file"] & np.isin(rows["path"], paths))
    return np.flatnonzero(found & view.visible)


def _prominence(view: View, symbols: Ints) -> Floats:
    return np.where(view.index.rows["is_member"][symbols], 0.6, 1.0)


def _described(view: View, query: Query, symbols: Ints) -> Floats:
    """How nearly each symbol's name says what the query says, and nothing else."""
    rows = view.index.rows
    names = (stems(rows.symbols.strings[code]) for code in rows["symbol"][symbols].tolist())
    overlap = [len(query.stems.intersection(name)) ** 2 / (len(name) or 1) for name in names]
    return np.divide(overlap * _prominence(view, symbols), len(query.stems) or 1)


def _share_asked(name: Sequence[str], asked: frozenset[str]) -> float:
    """The share of a name that the query holds. Names abbreviate: `auth` meets "authentication"."""
    return sum(part in asked or any(_abbreviates(part, word) for word in asked) for part in name) / (len(name) or 1)


def _abbreviates(one: str, other: str) -> bool:
    return (one.startswith(other) or other.startswith(one)) and min(len(one), len(other)) >= _SHORTEST_PREFIX


@lru_cache(maxsize=50_000)
def _file_name(path: str) -> Sequence[str]:
    file = PurePosixPath(path)
    name = file.name.lstrip(".").partition(".")[0]
    return stems(file.parent.name if name in _FOLDER_FILES and file.parent.name else name)


def _folder_name(path: str) -> Sequence[str]:
    return stems(path.rpartition("/")[0].rpartition("/")[2])


def _is_sideline(path: str, asked: frozenset[str]) -> bool:
    """Tests, examples and the like repeat the words of the real thing. They lead only when asked for."""
    return (is_test(path) or bool(_SIDELINE.search(path))) and not asked & _SIDELINE_WORDS & set(stems(path))
