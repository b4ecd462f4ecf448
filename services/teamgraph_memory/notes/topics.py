"""A title and the [[wikilinks]] to it point to one Topic node, so a link works whichever note is written first."""

import re
import unicodedata

from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Edge, Node
from teamgraph_runtime.wikilinks import wikilinks

TOPIC = "Topic"
TITLED = "TITLED"
LINKS_TO = "LINKS_TO"
WIKILINK = "wikilink"

_MAX_WIKILINKS = 200


def title_key(title: str) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", title)).strip().casefold()[:500]


def topic_node(project: str, title: str) -> Node:
    return Node(f"topic-{digest(f'{project}/{title_key(title)}')[:20]}", TOPIC, {"name": title_key(title)})


def is_topic(node_id: str) -> bool:
    return node_id.startswith("topic-")


def topic_links(project: str, note: Node) -> tuple[list[Node], list[Edge]]:
    """Return the topics of a note's wikilinks and title, and its edges to them."""
    named = [(LINKS_TO, title) for title in wikilinks(note.props["text"])[:_MAX_WIKILINKS]]
    if title := note.props.get("title"):
        named.append((TITLED, title))
    topics = [topic_node(project, title) for _, title in named]
    return topics, [Edge(note.id, kind, node.id) for (kind, _), node in zip(named, topics, strict=True)]
