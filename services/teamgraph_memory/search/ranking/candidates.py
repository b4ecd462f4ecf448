"""Finds each family's candidates for a query, and works out their features."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from teamgraph_contracts.operations.search import Kind, Signal
from teamgraph_memory.index.arrays import Ints, Weighted, distinct
from teamgraph_memory.index.documents import FILE_KINDS
from teamgraph_memory.search.features import notes, turns
from teamgraph_memory.search.model import Feature
from teamgraph_memory.search.parsing import intent
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval import pagerank
from teamgraph_memory.search.retrieval.bm25 import Lookup, look_up
from teamgraph_memory.search.retrieval.embedding import QueryVectors
from teamgraph_memory.search.retrieval.files import Files
from teamgraph_memory.search.retrieval.matching import Matches, match
from teamgraph_memory.search.retrieval.names import Named
from teamgraph_memory.search.scope import View

Family = Literal["notes", "files", "turns"]
"""Kinds of entry that are ranked by the same features."""

_KINDS: dict[Family, Sequence[Kind]] = {
    "notes": ("note", "decision", "constraint", "rule"),
    "files": FILE_KINDS,
    "turns": ("conversation",),
}
_ENTRIES_WALKED_TO = 30
_SEEDS = 30
_BORROWED_STRENGTH = 0.75
_ENOUGH_VECTORS = 0.95
"""Files are compared by meaning only once this share has vectors. Before, the few that have one would stand out."""


@dataclass(frozen=True)
class Candidates:
    family: Family
    matches: Matches
    rows: Ints
    """Entries, or for `files` the rows of whole files."""
    features: dict[str, Feature]
    strength: float
    """How well the family answers the query, from 0 to 1."""
    files: Files | None = None

    @property
    def weights_name(self) -> str:
        """Names the part of the model that scores these."""
        purpose = ("to look up" if intent.is_lookup(self.matches.query) else "to change") if self.files else ""
        return ", ".join(filter(None, [self.family, purpose, "" if self.matches.has_vectors else "without vectors"]))


def find_candidates(
    views: Sequence[View], query: Query, vectors: QueryVectors, without: Collection[Signal] = ()
) -> Iterator[Candidates]:
    """Yield the candidates of each family that has any, in each view."""
    terms = () if "keyword" in without else query.terms
    for lookup in look_up(views, terms, preferred=len(query.headline.terms)):
        if not (matched := dict(_match_families(lookup, query, vectors))):
            continue
        view, named = lookup.view, Named(lookup.view, query if terms else Query(""))
        inflow = pagerank.walk(view, *([] if "pagerank" in without else _seeds(named, matched)))
        # An entry that the walk reaches from a good match of another family shares in that match's strength.
        lent = _BORROWED_STRENGTH * max(matches.strength for matches in matched.values())
        most_inflow = inflow.weights[view.wanted[inflow.rows]].max(initial=0) or 1
        for family, matches in matched.items():
            walked_to = inflow.where(matches.selection)
            strength = max(matches.strength, lent * walked_to.weights.max(initial=0) / most_inflow)
            files = Files(matches, named, inflow) if family == "files" else None
            rows = named.file_rows[files.paths] if files else _entries(family, matches, walked_to, without)
            if len(rows):
                features = files.features if files else _MODULES[family].features(matches, rows, inflow)
                enabled = {name: feature for name, feature in features.items() if feature.signal not in without}
                yield Candidates(family, matches, rows, enabled, strength, files)


_MODULES = {"notes": notes, "turns": turns}


def _match_families(lookup: Lookup, query: Query, vectors: QueryVectors) -> Iterator[tuple[Family, Matches]]:
    view = lookup.view
    for family, vector in zip(_KINDS, (vectors.notes, vectors.files, vectors.turns), strict=True):
        if ((rows := view.of_kinds(_KINDS[family])) & view.wanted).any():
            matrix = view.index.file_matrix if family == "files" else view.index.matrix
            is_ready = family != "files" or matrix.share_present(rows) >= _ENOUGH_VECTORS
            yield family, match(lookup, query, rows, matrix, vector if is_ready else None)


def _seeds(named: Named, matched: Mapping[Family, Matches]) -> Iterator[Weighted]:
    """Start PageRank from what the prompt names. A few walkers start at the best matches, and lead to other kinds."""
    yield from (named.symbols, named.headline_symbols, named.frames, named.files)
    yield Weighted(named.quoted.rows, named.quoted.weights**2)
    if list(matched) != ["files"]:
        leading = [(each, each.best[:_SEEDS]) for each in matched.values()]
        direct = [Weighted(rows, (each.strength * each.direct[rows]) ** 3) for each, rows in leading]
        yield Weighted.joined(direct).with_total(pagerank.FROM_MATCHES)


def _entries(family: Family, matches: Matches, walked_to: Weighted, without: Collection[Signal]) -> Ints:
    found = [matches.best, walked_to.best(_ENTRIES_WALKED_TO)]
    rows = distinct(found if "graph" in without else [*found, _MODULES[family].reached(matches)])
    return rows[matches.selection[rows]]
