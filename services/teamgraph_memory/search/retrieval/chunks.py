"""Chooses the chunks that stand for the ranked files."""

from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.adjacency import Link
from teamgraph_memory.index.arrays import Floats, Ints, Mask, Weighted, greatest, scaled
from teamgraph_memory.index.roles import Role
from teamgraph_memory.search.retrieval.files import Files
from teamgraph_memory.search.retrieval.names import QUOTED_WHOLE


class Chunks(NamedTuple):
    """Parallel arrays, with the chunks of each file together and the best of them first."""

    rows: Ints
    file: Ints
    """A place among the candidate files."""
    order: Ints
    """How many better chunks the same file has."""
    is_exact: Mask
    """Whether a frame, a quoted message or a name in the headline leads to it and to no other."""
    symbol: Ints
    """The row of the definition in it that the query names, or -1."""


def choose_chunks(files: Files, chosen: Ints) -> Chunks:
    """Order the matching chunks of the chosen candidates. One that only the graph reached gives a single chunk."""
    matches, named = files.matches, files.named
    parts = files.steps.along(Link.PART_OF.back)
    is_wanted = matches.selection[parts.end] & np.isin(parts.start, chosen, kind="table")
    file, rows = parts.start[is_wanted], parts.end[is_wanted]
    frames, in_headline = named.chunks_of(named.frames).of(rows), named.chunks_of(named.headline_symbols).of(rows)
    quoted = np.minimum(named.messages.of(rows) / QUOTED_WHOLE, 1)
    by_words = matches.keyword[rows]
    by_names = _best_symbol(files, files.described, rows) + _best_symbol(files, named.symbols, rows) / 2
    evidence = by_words + by_names + in_headline + quoted + np.sqrt(frames) + scaled(named.compounds.of(rows)) / 2
    is_exact = (frames >= 1) | (in_headline >= 1) | (quoted >= 1)
    # A file's first chunk mostly holds imports, which repeat the names of everything else.
    defines_some = matches.view.steps(rows).along(Link.DEFINES).counts(len(rows)) > 0
    is_preamble = (
        (matches.view.index.rows["start_line"][rows] == 1) & ~defines_some & (files.roles[file] == Role.SOURCE)
    )
    score = (evidence + matches.vector[rows]) * np.where(is_preamble, 0.5, 1)
    ordered = np.lexsort((-score, ~(is_exact | (frames > 0)), file))
    order = np.arange(len(ordered)) - np.searchsorted(file[ordered], file[ordered])
    is_kept = (order == 0) | (evidence[ordered] > 0) | np.isin(rows[ordered], matches.best)
    kept = ordered[is_kept]
    return Chunks(rows[kept], file[kept], order[is_kept], is_exact[kept], _named_symbols(files, rows[kept]))


def _best_symbol(files: Files, symbols: Weighted, chunks: Ints) -> Floats:
    """Return the greatest weight among the symbols that begin in each chunk."""
    defining = files.matches.view.steps(symbols.rows).along(Link.DEFINES.back)
    rows, place = np.unique(defining.end, return_inverse=True)
    return Weighted(rows, greatest(place, symbols.weights[defining.start], len(rows))).of(chunks)


def _named_symbols(files: Files, chunks: Ints) -> Ints:
    named = files.named
    # The later of two for one chunk wins: a frame's function, and of those the innermost.
    symbols = np.concatenate([each.rows[np.argsort(each.weights)] for each in (named.headline_symbols, named.frames)])
    defining = files.matches.view.steps(symbols).along(Link.DEFINES.back)
    symbol_of = dict(zip(defining.end.tolist(), symbols[defining.start].tolist(), strict=True))
    return np.array([symbol_of.get(chunk, -1) for chunk in chunks.tolist()], int)
