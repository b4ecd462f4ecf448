"""Taking, checking and ending reservations."""

from datetime import timedelta

from teamgraph_broker.log.register import moment
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.presence.crew import Crew
from teamgraph_broker.reservations.overlap import overlap, touches
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.reservations import (
    FileReserve,
    Reservation,
    Reservations,
    ReservedPath,
    ReservedPaths,
)
from teamgraph_core.errors import Busy, Conflict, Forbidden, NotFound

MOST_RESERVATIONS = 500
_CONFLICTS_NAMED = 5

RESERVATIONS = Table("reservations", Reservation)
"""By path, which only one holder can have."""


def in_force(transaction: Transaction) -> list[Reservation]:
    return [each for each in transaction.all(RESERVATIONS) if each.until > transaction.now]


def reserve(transaction: Transaction, holder: str, request: FileReserve) -> Reservations:
    """All the paths or none. Reserving one's own path again renews it."""
    current = {each.path: each for each in in_force(transaction)}
    others = [each for each in current.values() if each.holder != holder]
    taken = [ReservedPath(path=p, reservation=each) for p in request.paths for each in others if overlap(p, each.path)]
    if taken:
        raise Conflict(f"Nothing was reserved. {_refusal(taken)}")
    if len(current.keys() | request.paths) > MOST_RESERVATIONS:
        raise Busy(f"A project holds at most {MOST_RESERVATIONS} reservations. Reserve folders or globs instead.")
    until = moment(transaction) + timedelta(seconds=round(request.minutes * 60) + 1)
    made = []
    for path in dict.fromkeys(request.paths):
        known = current.get(path) or Reservation(path=path, holder=holder, since=moment(transaction), until=until)
        made.append(known.replace(until=until, reason=request.reason or known.reason))
        transaction.put(RESERVATIONS, path, made[-1])
    return Reservations(reservations=made)


def release(transaction: Transaction, caller: Caller, paths: list[str]) -> Reservations:
    """Without paths, all the caller's own. A person can release anyone's by its path."""
    current = {each.path: each for each in in_force(transaction)}
    mine = [path for path, each in current.items() if each.holder == caller.name]
    for path in paths:
        if path not in current:
            raise NotFound(f"{path} is not reserved under that name. You hold: {', '.join(mine) or 'nothing'}.")
        if path not in mine and caller.kind == "agent":
            raise Forbidden(
                f"{path} is reserved by {current[path].holder}. Only its holder or a person can release it."
            )
    for path in paths or mine:
        transaction.delete(RESERVATIONS, path)
    kept = [current[path] for path in mine if transaction.has(RESERVATIONS, path)]
    return Reservations(reservations=kept, released=paths or mine)


def check(transaction: Transaction, editor: str, paths: list[str]) -> ReservedPaths:
    others = [each for each in in_force(transaction) if each.holder != editor]
    found = ((path, next((each for each in others if touches(path, each.path)), None)) for path in paths)
    conflicts = [ReservedPath(path=path, reservation=reservation) for path, reservation in found if reservation]
    refusal = _refusal(conflicts) if conflicts else None
    return ReservedPaths(conflicts=conflicts, refusal=refusal, globs=[each.path for each in others] or None)


def lapse(transaction: Transaction, crew: Crew) -> None:
    for each in transaction.all(RESERVATIONS):
        if each.until <= transaction.now or crew.has_lost(each.holder, each.since):
            transaction.delete(RESERVATIONS, each.path)


def _refusal(conflicts: list[ReservedPath]) -> str:
    named = " ".join(map(_sentence, conflicts[:_CONFLICTS_NAMED]))
    rest = f" So are {more} more." if (more := len(conflicts[_CONFLICTS_NAMED:])) else ""
    return f"{named}{rest} Ask the holder with message_send, or work on something else."


def _sentence(conflict: ReservedPath) -> str:
    held = conflict.reservation
    under = f" as {held.path}" if held.path != conflict.path else ""
    reason = f" ({held.reason!r})" if held.reason else ""
    return f"{conflict.path} is reserved by {held.holder}{under} until {held.until:%H:%M} UTC{reason}."
