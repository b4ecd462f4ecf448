"""The entries that a text is about, or says again in other words."""

from collections.abc import Iterable, Mapping, Sequence

from teamgraph_contracts.operations.search import Kind
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.reach import EntryT
from teamgraph_memory.knowledge.records import Entry
from teamgraph_memory.knowledge.wording import likeness, opposes, subject
from teamgraph_memory.search.engine import Findings, search
from teamgraph_memory.search.scope import Scope
from teamgraph_memory.store.port import ORGANISATION

Cosines = Mapping[str, float]
"""How close in meaning entries are to one text, by id. Empty without an embedder."""

RELATED_COSINE = 0.3
_SAME_COSINE = 0.5
"""Low, since a wrong offer costs the caller a glance and a missed one costs an escalation."""
_SAME_WORDS = 0.6
_OFFERED = 3
_EMBED_WAIT_S = 2.0


async def find(memory: Memory, text: str, kinds: Sequence[Kind], limit: int, *, history: bool = False) -> Findings:
    scope = Scope(partitions=[ORGANISATION], lanes=[], kinds=kinds, superseded=history)
    return await search(memory, text, scope, limit, without=("graph", "pagerank"), embed_wait_s=_EMBED_WAIT_S)


async def cosines(memory: Memory, text: str, limit: int = 200) -> Cosines:
    """Of the rules that are nearest to the text."""
    if not memory.embedder:
        return {}
    return {found.node.id: found.rank.cosine for found in (await find(memory, text, ["rule"], limit)).found}


def paraphrased(title: str, entries: Iterable[EntryT], meaning: Cosines) -> list[EntryT]:
    """The few entries that may say what the title says, likeliest first. Never one that says the opposite."""
    scored = [(likeness(title, entry.title), meaning.get(entry.id, 0), entry) for entry in entries]
    alike = [each for each in scored if each[0] >= _SAME_WORDS or each[1] >= _SAME_COSINE]
    alike.sort(key=lambda each: -each[0] - each[1])
    return [entry for *_, entry in alike if not opposes(title, entry.title)][:_OFFERED]


def opposition(title: str, entries: Iterable[Entry]) -> list[str]:
    """A notice for each entry that the title seems to contradict."""
    opposed = [entry for entry in entries if opposes(title, entry.title)][:_OFFERED]
    return [
        f"{title!r} seems to contradict {each.id}, {each.title!r}. Both hold until one is ended." for each in opposed
    ]


def bearing(entry: Entry, work: frozenset[int], meaning: Cosines) -> float:
    """How much an entry has to do with work that has these terms. 0 for nothing."""
    title = subject(entry.title)
    on_topic = any(terms and terms <= work for terms in map(subject, entry.topics))
    cosine = meaning.get(entry.id, 0)
    return on_topic + len(title & work) / (len(title) or 1) + (cosine if cosine >= RELATED_COSINE else 0)
