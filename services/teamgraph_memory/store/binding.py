"""Checks that this version and this bus may use a store, and lists the migrations that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from teamgraph_core.errors import Conflict


@dataclass(frozen=True, slots=True)
class Migration:
    """A store's format version is the number of migrations it has had. Append new ones; never edit or reorder."""

    name: str
    statements: Sequence[str]


@dataclass(frozen=True, slots=True)
class Binding:
    deployment: str
    """The id of the bus that opens the store."""
    rebind: bool = False


def pending_migrations(migrations: Sequence[Migration], version: int, store: str) -> list[tuple[int, Migration]]:
    """Return the migrations still to run, each with the version it leads to. Raises Conflict for newer data."""
    if version > len(migrations):
        raise Conflict(
            f"{store} has format {version}, and this Teamgraph reads up to format {len(migrations)}. "
            "Upgrade Teamgraph. The data was not changed."
        )
    return list(enumerate(migrations, start=1))[version:]


def check_binding(binding: Binding, owner: str | None, store: str) -> None:
    """Refuse a second bus: its tokens and policies would open another organisation's lanes."""
    if owner not in (None, binding.deployment) and not binding.rebind:
        raise Conflict(
            f"{store} belongs to the bus of deployment {owner}, and this bus is {binding.deployment}. "
            "To share it, join that deployment with `teamgraph login URL`. If that bus is gone for good, "
            f"start once with TEAMGRAPH_STORE_REBIND={binding.deployment} to move the store to this one."
        )
