"""Detects stale notes and decisions: each records a digest of the code that it cites.

The digest is compared with the reader's own view each time, so reading never refreshes it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from teamgraph_contracts.caller import is_service
from teamgraph_contracts.models import suggest
from teamgraph_core.errors import Invalid
from teamgraph_memory.code.names import candidates, resolve_mentions, resolve_name
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.store.port import Edge, Properties

CITES = "CITES"
_MAX_LISTED = 5


@dataclass(frozen=True)
class Citations:
    props: Properties
    """Properties for the citing node. Without citations each is None, which clears an earlier value."""
    edges: list[Edge]


def cite(view: CodeView, node_id: str, *, text: str = "", names: Iterable[str] = ()) -> Citations:
    """Cite what a text names, and the given paths or symbols. Those that are not indexed are left out."""
    given = filter(None, (resolve_name(view, name) for name in names))
    sources = list(dict.fromkeys([*given, *resolve_mentions(view, text)]))
    props = {
        "cites": [source.reference for source in sources] or None,
        "cited_digests": [source.digest for source in sources] or None,
        "cited_project": view.project if sources else None,
    }
    return Citations(props, [Edge(node_id, CITES, view.stable_id(source)) for source in sources])


def require_citable(view: CodeView, names: Sequence[str]) -> None:
    """Raise Invalid for a name that matches no indexed file or symbol, or several."""
    for name in names:
        if resolve_name(view, name):
            continue
        if several := [source.reference for source in candidates(view, name)]:
            raise Invalid(f"{name[:200]!r} is ambiguous. Cite one of: {', '.join(several[:_MAX_LISTED])}.")
        close = suggest(name, (file.path for file in view.files()))
        raise Invalid(
            f"No indexed file or symbol is called {name[:200]!r}.{close} If it is new, run `teamgraph index`."
        )


def changed_sources(view: CodeView, props: Properties) -> list[str]:
    """Return a phrase for each cited source that is no longer as it was, such as `limits.py changed`."""
    # A finished run's journal entry is written before its commit is indexed, and tells of that very change.
    if props.get("cited_project") != view.project or ("journal" in props and is_service(props.get("author", ""))):
        return []
    cited = zip(props["cites"], props["cited_digests"], strict=True)
    return [
        f"{reference} {change}" for reference, digest in cited if (change := _describe_change(view, reference, digest))
    ]


def _describe_change(view: CodeView, reference: str, digest: str) -> str:
    path, _, symbol = reference.rpartition("#")
    if source := view.entity(reference) or view.entity(path, symbol):
        return "" if source.digest == digest else "changed"
    elsewhere = view.symbols(symbol) if path else map(Entity, view.files())
    moved = next((source for source in elsewhere if source.digest == digest), None)
    return f"moved to {moved.file.path}" if moved else "is gone"
