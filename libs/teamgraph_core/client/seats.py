"""Names for sessions that were given none.

A seat is a number that a client's process holds while it lives. The session's hooks and its bridge start
separately and in either order; they find the same seat through the process that they both descend from.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypedDict

from teamgraph_core.client.credentials import load_login
from teamgraph_core.client.urls import quote
from teamgraph_core.local.home import home_folder
from teamgraph_core.local.locks import locked
from teamgraph_core.local.processes import client_process, is_alive, this_process
from teamgraph_core.local.state_files import read_state, write_state

_LOCK_WAIT_S = 5.0


class Seat(TypedDict):
    number: int
    client: str
    bridge: str | None
    session: str | None


class Seats:
    """The seats of one project on one deployment. Raises Unauthenticated when nobody is logged in there."""

    def __init__(self, url: str, project: str) -> None:
        self._prefix = load_login(url).agent_prefix
        stem = os.path.join(home_folder(), "seats", quote(f"{url}/{project}"))
        self._file, self._lock = f"{stem}.json", f"{stem}.lock"
        self._client = client_process().key

    def of_bridge(self, session: str | None = None) -> str:
        """Return this bridge's agent. Learning its session can change it, where one process hosts several."""
        bridge = this_process().key
        with self._open() as seats:
            ours = self._of_this_client(seats)
            held = next((seat for seat in ours if seat["bridge"] == bridge), None)
            named = next((seat for seat in ours if session and seat["session"] == session), None)
            if held and named and named is not held:
                held["bridge"], named["bridge"] = named["bridge"], bridge
                return self._name(named)
            vacant = [seat for seat in (named, *ours) if seat and not (seat["bridge"] and is_alive(seat["bridge"]))]
            seat = held or (vacant[0] if vacant else self._add(seats))
            seat["bridge"] = bridge
            return self._name(seat)

    def of_session(self, session: str, *, bridge_per_session: bool) -> str:
        """Return the agent of a hook's session.

        Unless the client starts a bridge for each session, a new session of the same process is the same agent.
        """
        with self._open() as seats:
            ours = self._of_this_client(seats)
            named = [seat for seat in ours if seat["session"] == session]
            unnamed = [seat for seat in ours if seat["session"] is None]
            candidates = named or unnamed or ([] if bridge_per_session else ours)
            seat = candidates[0] if candidates else self._add(seats)
            seat["session"] = session
            return self._name(seat)

    def end_session(self, session: str) -> None:
        with self._open() as seats:
            for seat in self._of_this_client(seats):
                if seat["session"] == session:
                    seat["session"] = None

    def _name(self, seat: Seat) -> str:
        return f"{self._prefix}-{seat['number']}"

    def _of_this_client(self, seats: list[Seat]) -> list[Seat]:
        return [seat for seat in seats if seat["client"] == self._client]

    def _add(self, seats: list[Seat]) -> Seat:
        seats[:] = [seat for seat in seats if is_alive(seat["client"])]
        taken = {seat["number"] for seat in seats}
        number = next(number for number in count(1) if number not in taken)
        seats.append(Seat(number=number, client=self._client, bridge=None, session=None))
        return seats[-1]

    @contextmanager
    def _open(self) -> Iterator[list[Seat]]:
        with locked(self._lock, _LOCK_WAIT_S):
            before = read_state(self._file).get("seats", [])
            seats = [seat.copy() for seat in before]
            yield seats
            if seats != before:
                write_state(self._file, {"seats": seats})
