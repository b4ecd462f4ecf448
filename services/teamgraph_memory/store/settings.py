"""Which store to open, and how."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class StoreSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TEAMGRAPH_")

    store_rebind: str = ""
    """The deployment id of a bus that may take the graph store over from the bus it belongs to."""
