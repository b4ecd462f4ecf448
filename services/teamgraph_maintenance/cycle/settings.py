"""How often the cycle runs, and what it lets expire."""

from pydantic import Field

from teamgraph_runtime.settings import Settings

_CENTURY_DAYS = 36_500


class CycleSettings(Settings):
    maintenance_every_s: float = Field(3600, ge=0, le=_CENTURY_DAYS * 86_400)
    """The pause between a project's maintenance cycles. With 0 they run only on `teamgraph maintain`."""
    maintenance_pages: int = Field(25, ge=1)
    """How many pages of each sweep for damage a scheduled cycle reads. A page is 10 files, or 250 nodes or vectors."""
    keep_activity_days: float = Field(90, ge=0, le=_CENTURY_DAYS)
    """How long after a session's last action it is remembered what the session read, edited and ran."""
    keep_messages_days: float = Field(30, ge=0, le=_CENTURY_DAYS)
    """How long messages that were read and answered are kept, and finished tasks, debates and runs."""
    keep_overlays_days: float = Field(7, ge=0, le=_CENTURY_DAYS)
    """How long a checkout's differences from the tracked branch stay indexed after its last `teamgraph index`."""
    verification_wait_s: float = Field(3600, gt=0, le=86_400)
    """How long agents have to answer after a cycle, before the request is withdrawn."""
