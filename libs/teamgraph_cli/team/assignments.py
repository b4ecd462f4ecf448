"""A run as the place of work of an agent or a command."""

from collections.abc import Sequence

from teamgraph_contracts.operations.messages import Message
from teamgraph_contracts.operations.workflow import Run

_WORKFLOW, _BOARD = "teamgraph:workflow", "teamgraph:board"


def run_variables(run: Run | None) -> dict[str, str]:
    """Return the variables that name a run and its ports."""
    if run is None:
        return {}
    variables = {"TEAMGRAPH_RUN": str(run.id)}
    if run.ports:
        first, last = map(str, run.ports)
        variables |= {"TEAMGRAPH_PORT": first, "TEAMGRAPH_PORT_LAST": last, "PORT": first}
    return variables


def place_of_work(agent: str, current: Run | None, runs: Sequence[Run], unread: Sequence[Message]) -> Run | None:
    """Return the run in whose worktree an idle agent belongs, or None for the checkout.

    It finishes what it was asked where it is, and then takes the oldest request. Between the steps of a run it stays
    in the worktree, since a setback may follow.
    """
    here = next((run for run in runs if current and (run.id, run.worktree) == (current.id, current.worktree)), None)
    asked = sorted((run for run in runs if request_to(agent, run)), key=lambda run: request_to(agent, run))
    places = [run if run.worktree else None for run in asked]
    if places:
        has_work_here = here in places if here else current is None and None in places
        return here if has_work_here else places[0]
    if here is None or here.status not in ("running", "blocked"):
        return None
    return None if any(_is_other_work(message, here) for message in unread) else here


def request_to(agent: str, run: Run | None) -> int:
    """Return the id of the message with which a run waits for the agent, or 0."""
    return (run.requests or {}).get(agent, 0) if run else 0


def _is_other_work(message: Message, run: Run) -> bool:
    """Return whether mail asks for something that is no part of the run, and so must not end up on its branch."""
    is_from_run = message.sender in (_WORKFLOW, *(run.agents or {}).values())
    return message.sender == _BOARD or (message.kind == "request" and not is_from_run)
