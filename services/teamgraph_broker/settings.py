from pydantic import Field, HttpUrl, Secret

from teamgraph_runtime.settings import Settings


class BrokerSettings(Settings):
    stale_s: float = Field(60, gt=0)
    """An agent that has shown no sign of life for this long is offline."""
    lease_s: float = Field(120, gt=0)
    """An agent that has shown no sign of life for this long loses its tasks and reservations."""
    webhook_url: Secret[HttpUrl] | None = None
    """Gets a POST whenever something waits for a person."""
    snapshot_every: int = Field(2000, ge=1)
    """How many entries a project's log gains between snapshots."""
