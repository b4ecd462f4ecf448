"""Runs as text for a person."""

import textwrap
from collections.abc import Iterator, Sequence

from teamgraph_cli.output import join_present, local_time, table
from teamgraph_cli.runs.outcomes import JOB_DESCRIPTIONS
from teamgraph_contracts.evidence import StepUsage, Tokens, describe_in_full, total_tokens
from teamgraph_contracts.operations.workflow import Run, RunEvent
from teamgraph_core.excerpts import one_line, shortened

_STEP_MARKS = {"done": "✓", "current": "▶", "pending": " "}
_TAIL_LINES = 15
_FAILURE_CHARS = 200
_EVENTS_OF_THE_RUN = (
    *("started", "cancelled", "unblocked", "assigned", "prepared", "committed", "shelved", "pull_request", "landed"),
)
_EVENTS_WITHOUT_ACTOR = ("outdated", "blocked", "prepared", "verified", "failed", "skipped", "committed", "shelved")


def listing(runs: Sequence[Run]) -> str:
    """Return a table of runs, without the columns that say nothing about any of them."""
    if not runs:
        return "There is no run yet. `teamgraph run start TITLE` begins one."
    columns: dict[str, Sequence[object]] = {
        "RUN": [run.id for run in runs],
        "STATUS": [_status(run) for run in runs],
        "STEP": [run.step for run in runs],
        "WAITS FOR": [f"Teamgraph ({run.job})" if run.job else ", ".join(run.waiting_for or []) for run in runs],
    }
    optional: dict[str, Sequence[object]] = {
        "BRANCH": [_branch(run) for run in runs],
        "WORKTREE": [run.worktree for run in runs],
        "TOKENS": [run.tokens and f"{run.tokens.input + run.tokens.cached + run.tokens.output:,}" for run in runs],
        "COST": [run.tokens and _cost(run.tokens) for run in runs],
    }
    columns |= {name: cells for name, cells in optional.items() if any(cells)}
    columns["TITLE"] = [run.title for run in runs]
    return table(list(columns), zip(*columns.values(), strict=True))


def summary(run: Run) -> str:
    """Say where a run stands, and which command takes it further if that is up to a person."""
    if run.job:
        state = f"at {run.step}" if run.status == "running" and run.step else run.status
        return f"Run {run.id} is {state}, waiting for Teamgraph to {JOB_DESCRIPTIONS[run.job]}."
    if run.status == "running":
        return f"Run {run.id} is at {run.step}, waiting for {' and '.join(run.waiting_for or [])}."
    if run.status == "blocked":
        return f"Run {run.id} is blocked: {run.problem}. `teamgraph run unblock {run.id}` lets it go on."
    if run.landed:
        return f"Run {run.id} has landed on {run.base_branch or 'its base'} as commit {run.landed[:12]}."
    committed = f" as commit {run.commit[:12]}" if run.commit else ""
    if run.ready_to_land and run.pull_request:
        return f"Run {run.id} has a pull request. Once that is merged, `teamgraph run land {run.id}` cleans up."
    if run.ready_to_land:
        return f"Run {run.id} is finished{committed}, and ready to land: `teamgraph run land {run.id}`."
    if run.status == "cancelled" and run.branch:
        return f"Run {run.id} is cancelled. Its work is on the branch {run.branch}."
    return f"Run {run.id} is {run.status}{committed}."


def whereabouts(run: Run) -> str | None:
    """Say where a run's work is done, and on which branch it will land."""
    if not (run.worktree and run.base_branch):
        return None
    return f"It works in {run.worktree}, on a branch from {run.base_branch}."


def details(run: Run, *, is_advancing: bool) -> str:
    """Return all that there is to say about a run. `is_advancing` is whether this machine is doing its job."""
    steps = [f"{_STEP_MARKS[step.state]} {step.name} ({', '.join(step.roles)})" for step in run.steps or []]
    warnings = ["Warnings:", *(f"  {one_line(warning)}" for warning in run.warnings)] if run.warnings else []
    history = [f"{local_time(event.time)}  {format_event(event)}" for event in run.history or []]
    sections = [_facts(run, is_advancing), steps, _evidence(run), warnings, usage_lines(run.usage or []), history]
    return join_present("\n\n", *("\n".join(lines) for lines in sections))


def _status(run: Run) -> str:
    if run.landed:
        return "landed"
    if run.ready_to_land and run.pull_request:
        return "pull request"
    return "ready to land" if run.ready_to_land else run.status


def _branch(run: Run) -> str | None:
    """Return the run's branch while it has one. A landed run's goes with its worktree."""
    return None if run.landed and not run.worktree else run.branch


def _facts(run: Run, is_advancing: bool) -> Iterator[str]:
    yield run.title
    yield summary(run)
    if run.job and not is_advancing:
        yield f"No process here is doing that. `teamgraph run advance {run.id}` does."
    facts = {
        "Branch": _branch(run) and join_present(", from ", run.branch, run.base_branch),
        "Worktree": run.worktree,
        "Ports": f"{run.ports[0]} to {run.ports[1]}" if run.ports else None,
        "Pull request": run.pull_request,
        "Changed": ", ".join(run.changed or []),
        "Shares files with": ", ".join(f"run {other}" for other in run.overlaps or []),
    }
    yield from (f"{name}: {value}" for name, value in facts.items() if value)


def _evidence(run: Run) -> Iterator[str]:
    """Yield the latest result of each command, with the end of the output of one that failed."""
    if latest := {each.command: each for each in run.evidence or []}:
        yield "Evidence:"
    for each in latest.values():
        # Set-up comes before any change, so its content is always an earlier one.
        is_old = run.content and each.content != run.content and each.command != "setup"
        age = "on earlier content" if is_old else None
        yield f"  {join_present(', ', describe_in_full(each), age)}"
        if each.outcome != "passed" and each.tail:
            yield textwrap.indent("\n".join(each.tail.splitlines()[-_TAIL_LINES:]), "    ")


def usage_lines(usage: Sequence[StepUsage]) -> Iterator[str]:
    if usage:
        rows = [(each.step, each.agent, *_counts(each)) for each in usage]
        total = total_tokens(usage)
        header = ("STEP", "AGENT", "INPUT", "CACHED", "OUTPUT", "" if total.cost_usd is None else "COST")
        yield "Tokens:"
        yield textwrap.indent(table(header, [*rows, ("total", "", *_counts(total))]), "  ")


def _counts(tokens: Tokens) -> list[str]:
    return [f"{tokens.input:,}", f"{tokens.cached:,}", f"{tokens.output:,}", _cost(tokens)]


def _cost(tokens: Tokens) -> str:
    return "" if tokens.cost_usd is None else f"${tokens.cost_usd:,.2f}"


def format_event(event: RunEvent) -> str:
    step = "" if event.what in _EVENTS_OF_THE_RUN else f"{event.step} "
    actor = "" if event.what in _EVENTS_WITHOUT_ACTOR else f" by {event.actor}"
    stand_in = f", standing in for {' and '.join(event.stands_in_for)}" if event.stands_in_for else ""
    file = f" ({event.file})" if event.file else ""
    # Most of a failure's note is the command's output, which the evidence shows line by line.
    text = _first_and_last_line(event.note or "") if event.what == "failed" else event.note
    note = f": {text}" if text else ""
    what = event.what.replace("_", " ")
    return one_line(f"{step}{what}{actor}{stand_in}{file}{note}")


def _first_and_last_line(note: str) -> str:
    """Return what failed, and the end of its output, where a test runner sums up."""
    lines = note.strip().splitlines()
    return " … ".join(shortened(line, _FAILURE_CHARS) for line in [*lines[:1], *lines[1:][-1:]])
