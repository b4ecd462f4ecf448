"""Which store to open, and how."""

from pydantic import AliasChoices, Field, SecretStr
from pydantic_settings import SettingsConfigDict

from teamgraph_runtime.settings import Settings


class StoreSettings(Settings):
    store_rebind: str = ""
    """The deployment id of a bus that may take the graph store over from the bus it belongs to."""


class Neo4jSettings(Settings):
    model_config = SettingsConfigDict(env_prefix="NEO4J_")

    uri: str = ""
    """Keep the graph in this Neo4j instead of SQLite: `bolt://host:7687`, or `neo4j+s://...` for Aura."""
    user: str = Field("neo4j", validation_alias=AliasChoices("NEO4J_USER", "NEO4J_USERNAME"))
    """`NEO4J_USERNAME`, as in Aura's credentials file, is read too."""
    password: SecretStr = SecretStr("")
    """Leave it out for a server without authentication."""
    database: str = ""
    """By default, the user's home database."""
