"""What speaks for a chunk of code or documentation."""

import numpy as np

from teamgraph_memory.index.adjacency import Link, Steps
from teamgraph_memory.index.arrays import Floats, Ints, at, best, greatest, scaled
from teamgraph_memory.search.bm25 import rare_terms_held
from teamgraph_memory.search.matching import Clue, Matches, points
from teamgraph_memory.search.paths import traits
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View

_MOST_NAMED = 200
_MOST_CALLERS = 30
_FEW = 3


def reached(matches: Matches) -> Ints:
    """The chunks that define a symbol, or belong to a file, that the query names."""
    return matches.view.steps(matches.named[:_MOST_NAMED]).along(Link.DEFINES.back, Link.PART_OF.back).end[:_MOST_NAMED]


def clues(matches: Matches, chunks: Ints, inflow: Floats) -> dict[str, Clue]:
    view, query = matches.view, matches.query
    steps = view.steps(chunks)
    files, file_of = np.unique(steps.along(Link.PART_OF).ends(len(chunks)), return_inverse=True)
    defined, named = steps.along(Link.DEFINES), matches.named
    defines_named = greatest(defined.start, np.isin(defined.end, named) * _prominence(view, defined.end), len(chunks))
    described = greatest(defined.start, _described(view, query, defined.end), len(chunks))
    compounds = rare_terms_held(view, query.compounds, chunks)
    of_files = _file_clues(matches, files, inflow)
    of_files["named file"] = Clue("keyword", 3.0, np.isin(files, named).astype(float))
    of_files["described in file"] = Clue("graph", 1.2, greatest(file_of, described, len(files)))
    of_files["compound"] = Clue("keyword", 0.9, scaled(greatest(file_of, compounds, len(files))))
    found = {
        "keyword": Clue("keyword", 1.0, matches.keyword[chunks]),
        "vector": Clue("vector", 1.5, matches.vector[chunks]),
        "named": Clue("graph", 2.5 if query.is_name else 0.8, defines_named),
        "described": Clue("graph", 1.4, described),
        "rank": Clue("pagerank", 0.2, np.sqrt(scaled(inflow[chunks]))),
    } | {name: clue._replace(values=clue.values[file_of]) for name, clue in of_files.items()}
    return found | {"called": Clue("graph", 1.2, _called(view, chunks, defined, points(matches.heeded(found))))}


def _file_clues(matches: Matches, files: Ints, inflow: Floats) -> dict[str, Clue]:
    rows, query = matches.view.index.rows, matches.query
    path_of = at(rows["path"], files)
    paths = [traits(rows.paths.strings[code]) for code in path_of.tolist()]
    steps = matches.view.steps(np.maximum(files, 0))
    parts = steps.along(Link.PART_OF.back)
    size = np.maximum(parts.counts(len(files)), 1)
    # Between a sum, which favours long files, and a mean, which favours short ones.
    evidence = np.bincount(parts.start, matches.direct[parts.end] ** 2, len(files)) / np.sqrt(size)
    uses = steps.along(Link.READ.back, Link.EDITED.back).counts(len(files))
    definitions = steps.along(Link.DEFINED_IN.back).counts(len(files))
    passes_on = np.array([path.is_entrance for path in paths]) * _FEW / (_FEW + definitions)
    depth = np.array([path.depth for path in paths])
    unasked = [path.is_sideline and path.asked_for_by.isdisjoint(query.stems) for path in paths]
    return {
        "file name": Clue("keyword", 1.7, np.array([query.share_asked(path.name) for path in paths])),
        "folder name": Clue("keyword", 1.2, np.array([query.share_asked(path.folder) for path in paths])),
        "file words": Clue("keyword", 0.7, scaled(matches.words.of_groups(rows["path"], path_of))),
        "whole file": Clue("graph", 1.8, np.sqrt(scaled(evidence))),
        "file rank": Clue("pagerank", 0.8, np.sqrt(scaled(at(inflow, files)))),
        "in use": Clue("prior", 0.5, uses / (_FEW + uses)),
        "deep": Clue("prior", -1.2, np.clip(0.5 + (depth - np.median(depth)) / _FEW, 0, 1)),
        "passes on": Clue("prior", -1.2, passes_on),
        "sideline": Clue("prior", -2.5, np.array(unasked, float)),
    }


def _called(view: View, chunks: Ints, defined: Steps, earned: Floats) -> Floats:
    """How good the best chunk is that calls into each chunk's file from another. What it hands off lies there."""
    path_of = view.index.rows["path"]
    odds = np.exp(earned - earned.max())[defined.start]
    callers = best(odds, _MOST_CALLERS)
    calls = view.steps(defined.end[callers]).along(Link.CALLS)
    leaves_file = path_of[defined.end[callers]][calls.start] != path_of[calls.end]
    by_path = greatest(path_of[calls.end], odds[callers][calls.start] * leaves_file, len(view.index.rows.paths.strings))
    return at(by_path, path_of[chunks])


def _prominence(view: View, symbols: Ints) -> Floats:
    return np.where(view.index.rows["is_member"][symbols], 0.6, 1.0)


def _described(view: View, query: Query, symbols: Ints) -> Floats:
    """How nearly each symbol's name says what the query says, and nothing else."""
    rows = view.index.rows
    shared, in_name = rows.symbols.stems_shared(rows["symbol"][symbols], query.stems)
    described: Floats = shared**2 / np.maximum(in_name, 1) * _prominence(view, symbols) / (len(query.stems) or 1)
    return described
