"""The symbols and files that a query writes out exactly."""

import re

import numpy as np

from teamgraph_memory.index.arrays import Ints
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View

_QUALIFIER = re.compile(r"\.|::|->|#|\\")


def named_rows(view: View, query: Query) -> Ints:
    rows = view.index.rows
    symbols = {rows.symbols.codes.get(_QUALIFIER.split(name)[-1]) for name in query.names}
    found = rows.among("symbol", filter(None, symbols))
    if paths := [code for name in query.names if "." in name for code in rows.paths.ending_in(name.replace("\\", "/"))]:
        files = np.flatnonzero(rows["is_file"])
        found[files[np.isin(rows["path"][files], paths)]] = True
    return np.flatnonzero(found & view.visible)
