"""How ingestion learns which texts lack a vector, and hands the vectors to memory."""

from pydantic import Field

from teamgraph_contracts.models import Empty, Model, Request
from teamgraph_contracts.operation import Access, Operation

MAX_TEXTS = 256
MAX_TEXT_CHARS = 12_000
"""Memory cuts a longer text before it takes its digest."""
MAX_BATCH_CHARS = 500_000
"""Memory stops adding texts to a reply here, so that it fits one bus message in any script."""
MAX_WAIT_S = 15


class VectorsPending(Request):
    model: str = Field(description="The worker's vector space. Memory answers Conflict if it has no such space.")
    limit: int = Field(32, ge=1, le=MAX_TEXTS)
    skip: list[str] = Field([], description="Nodes that another worker holds, or that failed a moment ago.")
    wait_s: float = Field(0, ge=0, le=MAX_WAIT_S, description="How long to wait for a text when none is pending.")


class PendingText(Model):
    partition: str
    node: str
    digest: str
    text: str


class PendingTexts(Model):
    texts: list[PendingText]
    """Those that this model embeds, from all projects: notes and knowledge, then conversations, then docs and code."""
    backlog: int
    """Every text that this model embeds and that lacks a current vector, the skipped ones included."""


class TextVector(Model):
    partition: str
    node: str
    digest: str
    values: str
    """Little-endian float32, in base64."""


class VectorsPut(Request):
    model: str
    vectors: list[TextVector] = Field(max_length=MAX_TEXTS)


VECTORS_PENDING = Operation(
    name="vectors_pending",
    service="memory",
    description="Texts that have no vector, or one of another model or of outdated text.",
    request=VectorsPending,
    reply=PendingTexts,
    access=Access.SERVICE,
    needs_project=False,
    waits=True,
    timeout_s=MAX_WAIT_S + 15,
)

VECTORS_PUT = Operation(
    name="vectors_put",
    service="memory",
    description="Store vectors. One whose text has changed or gone since is dropped.",
    request=VectorsPut,
    reply=Empty,
    access=Access.SERVICE,
    needs_project=False,
    writes=True,
)
