"""Keeps an agent's changes in the worktree of the run that it was asked to work on."""

from collections.abc import Callable, Iterable

from teamgraph_core.workspace.run_worktrees import read_marker
from teamgraph_hook.guard.endpoints import OpenRun
from teamgraph_hook.guard.worktrees import Worktrees


def waiting_for(agent: str, runs: list[OpenRun]) -> list[OpenRun]:
    return [run for run in runs if agent in run.get("waiting_for", [])]


def assigned_trees(worktrees: Worktrees, asked_runs: Callable[[], list[OpenRun]]) -> dict[str, int]:
    """Return the worktrees that the agent has to keep to, each with its run. If there are none, it may work anywhere.

    `asked_runs` asks the server, which is done only if the repository has a run's worktree.
    """
    markers = {root: marker.run for root in worktrees.roots if (marker := read_marker(root))}
    asked = asked_runs() if markers else []
    if not all(run.get("worktree") for run in asked):
        return {}
    assigned = {run["worktree"]: run["id"] for run in asked if run["worktree"] in markers}
    return assigned or {root: run for root, run in markers.items() if root == worktrees.root}


def workplace_refusal(changed_trees: Iterable[str], assigned: dict[str, int]) -> str:
    """Return why these working trees may not be changed, or an empty string."""
    wrong = next((root for root in changed_trees if root not in assigned), None)
    if not (assigned and wrong):
        return ""
    places = " and ".join(f"on run {run} in {root}" for root, run in assigned.items())
    return f"You work {places}. A change in {wrong} would be no part of that. Use the same path in the run's worktree."
