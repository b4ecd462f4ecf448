"""Gives a new run its branch name and its ports."""

import re
import unicodedata
import zlib

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow.records import active_runs
from teamgraph_core.errors import Busy

_SLUG_CHARACTERS = 40
_PORTS_PER_RUN = 20
# These lie below the ports that Linux hands out to outgoing connections.
_FIRST_PORTS = range(20_000, 32_000, _PORTS_PER_RUN)


def branch_name(id: int, title: str) -> str:
    decomposed = unicodedata.normalize("NFKD", title.casefold())
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    slug = "-".join(re.findall(r"[a-z0-9]+", unaccented))
    if len(slug) > _SLUG_CHARACTERS:
        slug = slug[: _SLUG_CHARACTERS + 1].rpartition("-")[0] or slug[:_SLUG_CHARACTERS]
    return f"teamgraph/run-{id}-{slug}" if slug else f"teamgraph/run-{id}"


def free_ports(tx: Transaction, project: str, id: int) -> tuple[int, int]:
    """Return the first and last port of a range that no other active run has. Raises Busy."""
    taken = {run.ports[0] for run in active_runs(tx) if run.ports}
    # Each project starts elsewhere, since several may share a machine.
    start = (zlib.crc32(project.encode()) + id) % len(_FIRST_PORTS)
    for first in (*_FIRST_PORTS[start:], *_FIRST_PORTS[:start]):
        if first not in taken:
            return first, first + _PORTS_PER_RUN - 1
    raise Busy(f"{len(taken)} runs have not landed, and no ports are left for another. Land or cancel some.")
