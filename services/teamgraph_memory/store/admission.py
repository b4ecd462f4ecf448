"""Whether this version, on this bus, may use a store, and what it must migrate first."""

from collections.abc import Sequence
from dataclasses import dataclass

from teamgraph_core.errors import Conflict


@dataclass(frozen=True, slots=True)
class Migration:
    """A store's format version is the number of migrations it has had. Append new ones; never edit or reorder."""

    name: str
    statements: Sequence[str]


@dataclass(frozen=True, slots=True)
class Claim:
    deployment: str
    """The id of the bus that wants the store."""
    rebind: bool = False


def pending(migrations: Sequence[Migration], version: int, store: str) -> list[tuple[int, Migration]]:
    """The migrations still to run, each with the version it leads to. Raises Conflict for newer data."""
    if version > len(migrations):
        raise Conflict(
            f"{store} has format {version}, and this Teamgraph reads up to format {len(migrations)}. "
            "Upgrade Teamgraph. The data was not changed."
        )
    return list(enumerate(migrations, start=1))[version:]


def admit(claim: Claim, owner: str | None, store: str) -> None:
    """Refuse a second bus: its tokens and policies would open another organisation's lanes."""
    if owner not in (None, claim.deployment) and not claim.rebind:
        raise Conflict(
            f"{store} belongs to the bus of deployment {owner}, and this bus is {claim.deployment}. "
            "To share it, join that deployment with `teamgraph login URL`. If that bus is gone for good, "
            f"start once with TEAMGRAPH_STORE_REBIND={claim.deployment} to move the store to this one."
        )
