"""What speaks for a note, decision, constraint or rule."""

import numpy as np

from teamgraph_memory.index.adjacency import Link
from teamgraph_memory.index.arrays import Floats, Ints, greatest, scaled
from teamgraph_memory.search.matching import Clue, Matches
from teamgraph_memory.search.periods import closeness

_LINKED_FROM = 10


def reached(matches: Matches) -> Ints:
    """What the best matches link to, and what links to them."""
    return matches.view.steps(matches.best[:_LINKED_FROM]).along(Link.OTHER, Link.OTHER.back).end


def clues(matches: Matches, notes: Ints, inflow: Floats) -> dict[str, Clue]:
    links = matches.view.steps(notes).along(Link.OTHER, Link.OTHER.back)
    return {
        "keyword": Clue("keyword", 3.5, matches.keyword[notes]),
        "vector": Clue("vector", 3.5, matches.vector[notes]),
        "date": Clue("keyword", 2.0, closeness(matches.view.index.rows["time"][notes], matches.query.periods)),
        "linked": Clue("graph", 0.7, greatest(links.start, matches.direct[links.end], len(notes))),
        "rank": Clue("pagerank", 0.3, np.sqrt(scaled(inflow[notes]))),
    }
