"""The features that rank files. A file is judged whole, and its best chunks are chosen afterwards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamgraph_memory.index.adjacency import Link, Steps
from teamgraph_memory.index.arrays import Floats, Ints, Mask, Weighted, best, distinct, greatest, highest, scaled
from teamgraph_memory.index.roles import Role
from teamgraph_memory.search.model import Feature
from teamgraph_memory.search.parsing import intent
from teamgraph_memory.search.retrieval.bm25 import Occurrences
from teamgraph_memory.search.retrieval.matching import Matches
from teamgraph_memory.search.retrieval.names import Named
from teamgraph_memory.search.retrieval.paths import PathTraits, traits

_SOURCES, _OTHERS, _EXTRA = 50, 40, 10
"""How many files are ranked. Sources have places of their own, since documents and tests repeat their words."""
_LEADERS = 15
_CALLERS = 30
_FEW = 3
"""The count at which a feature that saturates is at one half."""
_DEPTH_RANGE = 3
_ROUGH_PENALTY = 3
_FAINT_INFLOW = 0.1
_MOST_OVER_SOURCE = 1.3
_FILE_SATURATION = 2.5
"""BM25's k1. A whole file repeats the words of its subject far more often than a chunk does."""


@dataclass(frozen=True)
class Files:
    """Arrays that are "by path" have an item for each code of a path, and the others one for each candidate."""

    matches: Matches
    named: Named
    inflow: Weighted
    """Of PageRank."""

    @cached_property
    def paths(self) -> Ints:
        """The candidates, as the codes of their paths."""
        rough, is_source = self._rough_score, self.role_by_path == Role.SOURCE
        is_asked_for = np.isin(self.role_by_path, self.roles_asked_for)
        # "The changelog" may be a file that has no word of the prompt.
        asked_for = highest(np.where(is_asked_for & self._is_wanted, 1 + rough, 0), _EXTRA)
        walked_to = highest(np.where(self._is_wanted, self._sum(self.inflow), 0), _EXTRA)
        sources, others = np.where(is_source, rough, 0), np.where(is_source, 0, rough)
        return distinct([highest(sources, _SOURCES), highest(others, _OTHERS), asked_for, walked_to])

    @cached_property
    def roles(self) -> Ints:
        return self.role_by_path[self.paths]

    @cached_property
    def roles_asked_for(self) -> list[Role]:
        return intent.roles_asked_for(self.matches.query)

    @cached_property
    def traits(self) -> list[PathTraits]:
        return [traits(self.matches.view.index.rows.paths.strings[code]) for code in self.paths.tolist()]

    @cached_property
    def steps(self) -> Steps:
        """The edges at the candidates' files."""
        return self.matches.view.steps(self.named.file_rows[self.paths])

    @cached_property
    def words(self) -> Occurrences:
        """The query's terms by path, with each file read as one text."""
        return self.matches.words.grouped(self._path_by_chunk, self._path_count, _FILE_SATURATION)

    @cached_property
    def described(self) -> Weighted:
        """How nearly the name of each of the candidates' symbols says what the headline says, and nothing else."""
        rows, stems = self.matches.view.index.rows, self.matches.query.headline.stems
        symbols = self.steps.along(Link.DEFINED_IN.back).end
        shared, in_name = rows.symbols.stems_shared(rows["symbol"][symbols], stems)
        values = shared**2 / np.maximum(in_name, 1) * self.named.prominence(symbols) / (len(stems) or 1)
        return Weighted.summed(symbols[shared > 0], values[shared > 0])

    @cached_property
    def features(self) -> dict[str, Feature]:
        by_path = {name: Feature(each.signal, each.values[self.paths]) for name, each in self._matching.items()}
        found = by_path | self._naming()
        return found | self._neighbours(found) | self._priors() | self._purposes()

    @cached_property
    def _matching(self) -> dict[str, Feature]:
        """The features that are cheap enough to work out for every path."""
        matches, named, compared = self.matches, self.named, self.matches.compared
        in_file = self.words.scores(dict.fromkeys(matches.query.headline.terms, 1))
        in_chunk = self._max(Weighted(compared, matches.keyword[compared]))
        # Between a sum, which favours long files, and a mean, which favours short ones.
        throughout = self._sum(Weighted(compared, matches.direct[compared] ** 2)) / np.sqrt(np.maximum(self._sizes, 1))
        frames, quoted = self._max(named.frames), self._max(named.quoted)
        defines = np.sqrt(self._max(named.headline_symbols))
        return {
            "headline in file": Feature("keyword", self._relative(in_file)),
            "text in chunk": Feature("keyword", self._relative(in_chunk)),
            "words in a row": Feature("keyword", scaled(self._max(named.compounds))),
            "quoted message": Feature("keyword", quoted),
            "path named": Feature("keyword", np.minimum(self._sum(named.files), 1)),
            "path in headline": Feature("keyword", np.minimum(self._sum(named.headline_files), 1)),
            "traceback": Feature("keyword", frames**0.25),
            "meaning": Feature("vector", self._relative(self._max(Weighted(compared, matches.vector[compared])))),
            "matches throughout": Feature("graph", np.sqrt(self._relative(throughout))),
            "defines the query": Feature("graph", defines if matches.query.is_name else np.zeros_like(defines)),
        }

    def _naming(self) -> dict[str, Feature]:
        headline, inflow = self.matches.query.headline, self._sum(self.inflow)
        return {
            "file name": Feature("keyword", np.array([headline.share_asked(path.name) for path in self.traits])),
            "folder name": Feature("keyword", np.array([headline.share_asked(path.folder) for path in self.traits])),
            "symbol described": Feature("graph", self._max(self.described)[self.paths]),
            "pagerank": Feature("pagerank", np.sqrt(self._relative(inflow, _FAINT_INFLOW))[self.paths]),
        }

    def _neighbours(self, found: dict[str, Feature]) -> dict[str, Feature]:
        """Pass credit from the best matches to the files that they import, test or call."""
        named = sum(found[name].values for name in ("file name", "folder name", "symbol described"))
        rough = self._rough_score[self.paths] + 2 * named - np.where(self.roles == Role.SOURCE, 0, _ROUGH_PENALTY)
        lead = np.zeros(self._path_count)
        lead[self.paths] = np.exp((rough - rough.max()) / 2)
        tests = np.where(self.role_by_path == Role.TEST, scaled(self._rough_score) ** 3, 0)
        return {
            "imported by the best": Feature("graph", self._imported_by(lead, is_shared=False)),
            "imported by a matching test": Feature("graph", self._imported_by(tests, is_shared=True)),
            "called by the best": Feature("graph", self._called_by(lead)),
        }

    def _priors(self) -> dict[str, Feature]:
        def count(*links: int) -> Ints:
            return self.steps.along(*links).counts(len(self.paths))

        depth = np.array([path.depth for path in self.traits])
        definitions, uses = count(Link.DEFINED_IN.back), count(Link.READ.back, Link.EDITED.back)
        return {
            "size": Feature("prior", _logarithmic(self._sizes[self.paths])),
            "deep": Feature("prior", np.clip(0.5 + (depth - np.median(depth)) / _DEPTH_RANGE, 0, 1)),
            "has definitions": Feature("prior", definitions / (_FEW + definitions)),
            "imports": Feature("prior", _logarithmic(count(Link.DEPENDS_ON))),
            "is imported": Feature("prior", _logarithmic(count(Link.DEPENDS_ON.back))),
            "in use": Feature("prior", uses / (_FEW + uses)),
        }

    def _purposes(self) -> dict[str, Feature]:
        """Weigh each file's role against what the prompt is for."""
        query, roles = self.matches.query, self.roles
        asks_how_to, is_other = intent.asks_how_to(query), roles != Role.SOURCE
        asked = self.roles_asked_for
        is_asked_for = np.isin(roles, asked) & (not asks_how_to)
        holds = {
            "not source": is_other,
            **{role.name.lower(): (roles == role) & ~is_asked_for for role in Role if role != Role.SOURCE},
            "role asked for": is_asked_for,
            "not source, for a report": is_other & intent.is_report(query),
            "not source, for a fault": is_other & (intent.is_about_a_fault(query) and not asked),
            "not source, for a how-to": is_other & asks_how_to,
            "guide, for a how-to": np.isin(roles, [Role.README, Role.DOCUMENT]) & asks_how_to,
        }
        return {name: Feature("prior", mask.astype(float)) for name, mask in holds.items()}

    def _imported_by(self, credit_by_path: Floats, *, is_shared: bool) -> Floats:
        leaders = best(credit_by_path, _LEADERS)
        imports = self.matches.view.steps(self.named.file_rows[leaders]).along(Link.DEPENDS_ON)
        credit = credit_by_path[leaders][imports.start]
        if is_shared:
            credit /= np.sqrt(imports.counts(len(leaders))[imports.start])
        return self._max(Weighted(imports.end, credit))[self.paths]

    def _called_by(self, credit_by_path: Floats) -> Floats:
        view, chunks = self.matches.view, self.matches.best
        credit = scaled(self.matches.direct[chunks] ** 3 * credit_by_path[self._path_of[chunks]])
        callers = best(credit, _CALLERS)
        defined = view.steps(chunks[callers]).along(Link.DEFINES)
        calls = view.steps(defined.end).along(Link.CALLS, Link.EXTENDS)
        leaves_file = self._path_of[defined.end][calls.start] != self._path_of[calls.end]
        passed_on = credit[callers][defined.start][calls.start]
        return self._max(Weighted(calls.end[leaves_file], passed_on[leaves_file]))[self.paths]

    @cached_property
    def _rough_score(self) -> Floats:
        """An unweighted score by path, which picks the candidates. It is 0 for a file that does not match at all."""
        features, found = self._matching, self._max(Weighted(self.matches.best, self.matches.direct[self.matches.best]))
        by_words = np.sum([each.values for each in features.values() if each.signal == "keyword"], axis=0)
        rest = features["meaning"].values + features["matches throughout"].values + features["headline in file"].values
        rough: Floats = np.where((by_words + found > 0) & self._is_wanted, by_words + rest, 0)
        return rough

    @cached_property
    def _sizes(self) -> Ints:
        """The number of chunks by path."""
        return np.bincount(self._path_by_chunk, minlength=self._path_count)

    @cached_property
    def _is_wanted(self) -> Mask:
        is_wanted = np.zeros(self._path_count, np.bool_)
        is_wanted[self._path_by_chunk[self.matches.selection.take(self.matches.words.rows)]] = True
        return is_wanted & (self.named.file_rows >= 0)

    @cached_property
    def _path_by_chunk(self) -> Ints:
        return self._path_of.take(self.matches.words.rows).astype(np.intp)

    @cached_property
    def role_by_path(self) -> Ints:
        return self.matches.view.index.rows["role"][self.named.file_rows]

    @property
    def _path_of(self) -> Ints:
        return self.matches.view.index.rows["path"]

    @property
    def _path_count(self) -> int:
        return len(self.matches.view.index.rows.paths.strings)

    def _sum(self, weighted: Weighted) -> Floats:
        return np.bincount(self._path_of[weighted.rows], weighted.weights, self._path_count).astype(float)

    def _max(self, weighted: Weighted) -> Floats:
        return greatest(self._path_of.take(weighted.rows), weighted.weights, self._path_count)

    def _relative(self, by_path: Floats, least: float = 0) -> Floats:
        """Divide by the best source file's value, so that a document with all the words does not flatten the rest."""
        by_path = np.where(self._is_wanted, by_path, 0)
        top = max(by_path.max(where=self.role_by_path == Role.SOURCE.value, initial=0), by_path.max() / 2, least)
        return np.minimum(by_path / (top or 1), _MOST_OVER_SOURCE)


def _logarithmic(counts: Ints) -> Floats:
    """Scale counts so that about 150 gives 1."""
    values: Floats = np.log1p(counts) / 5
    return values
