"""Taking, checking and ending reservations."""

from datetime import timedelta

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.presence.roster import TeamState
from teamgraph_broker.reservations.overlap import overlap, touches
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import reservations as api
from teamgraph_core.errors import Busy, Conflict, Forbidden, NotFound

MAX_RESERVATIONS = 500
_MAX_CONFLICTS_LISTED = 5

RESERVATIONS = Table("reservations", api.Reservation)
"""Keyed by path, which only one holder can have."""


def active(tx: Transaction) -> list[api.Reservation]:
    return [reservation for reservation in tx.all(RESERVATIONS) if reservation.until > tx.now]


def reserve(tx: Transaction, holder: str, request: api.FileReserve) -> api.Reservations:
    """Reserve all the paths or none. Reserving one's own path again renews it."""
    current = {held.path: held for held in active(tx)}
    conflicts = [
        api.ReservedPath(path=path, reservation=held)
        for path in request.paths
        for held in current.values()
        if held.holder != holder and overlap(path, held.path)
    ]
    if conflicts:
        raise Conflict(f"Nothing was reserved. {_refusal(conflicts)}")
    if len(current.keys() | request.paths) > MAX_RESERVATIONS:
        raise Busy(f"A project holds at most {MAX_RESERVATIONS} reservations. Reserve folders or globs instead.")
    until = tx.timestamp + timedelta(seconds=round(request.minutes * 60) + 1)
    reserved = []
    for path in dict.fromkeys(request.paths):
        held = current.get(path) or api.Reservation(path=path, holder=holder, since=tx.timestamp, until=until)
        reserved.append(held.replace(until=until, reason=request.reason or held.reason))
        tx.put(RESERVATIONS, path, reserved[-1])
    return api.Reservations(reservations=reserved)


def release(tx: Transaction, caller: Caller, paths: list[str]) -> api.Reservations:
    """Release these paths, or with none, all the caller's own. A person can release anyone's by its path."""
    current = {held.path: held for held in active(tx)}
    mine = [path for path, held in current.items() if held.holder == caller.name]
    for path in paths or mine:
        if path not in current:
            raise NotFound(f"{path} is not reserved under that name. You hold: {', '.join(mine) or 'nothing'}.")
        if path not in mine and caller.kind == "agent":
            holder = current[path].holder
            raise Forbidden(f"{path} is reserved by {holder}. Only its holder or a person can release it.")
        tx.delete(RESERVATIONS, path)
    kept = [current[path] for path in mine if tx.has(RESERVATIONS, path)]
    return api.Reservations(reservations=kept, released=paths or mine)


def check(tx: Transaction, editor: str, paths: list[str]) -> api.ReservedPaths:
    others = [held for held in active(tx) if held.holder != editor]
    found = ((path, next((held for held in others if touches(path, held.path)), None)) for path in paths)
    conflicts = [api.ReservedPath(path=path, reservation=held) for path, held in found if held]
    refusal = _refusal(conflicts) if conflicts else None
    return api.ReservedPaths(conflicts=conflicts, refusal=refusal, globs=[held.path for held in others] or None)


def expire(tx: Transaction, team: TeamState) -> None:
    for held in tx.all(RESERVATIONS):
        if held.until <= tx.now or team.lease_expired(held.holder, held.since):
            tx.delete(RESERVATIONS, held.path)


def _refusal(conflicts: list[api.ReservedPath]) -> str:
    listed = " ".join(map(_describe, conflicts[:_MAX_CONFLICTS_LISTED]))
    rest = f" So are {more} more." if (more := len(conflicts[_MAX_CONFLICTS_LISTED:])) else ""
    return f"{listed}{rest} Ask the holder with message_send, or work on something else."


def _describe(conflict: api.ReservedPath) -> str:
    held = conflict.reservation
    under = f" as {held.path}" if held.path != conflict.path else ""
    reason = f" ({held.reason!r})" if held.reason else ""
    return f"{conflict.path} is reserved by {held.holder}{under} until {held.until:%H:%M} UTC{reason}."
