"""Runs a project's cycle from where it stands."""

import logging
import math
import time
from datetime import UTC, datetime

from teamgraph_contracts.operations.maintenance import Cycle, Findings, Step
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.upkeep import Page
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import RULES_VERSION, redact
from teamgraph_maintenance.cycle import verification
from teamgraph_maintenance.cycle.cycles import Cycles
from teamgraph_maintenance.cycle.logbook import Bookmark, with_findings
from teamgraph_maintenance.cycle.steps import TASKS, Task
from teamgraph_maintenance.cycle.work import Work

log = logging.getLogger(__name__)

_SAVE_EVERY_S = 2.0


async def run_cycle(cycles: Cycles, project: Project) -> None:
    """The caller holds the lease."""

    async def save(cycle: Cycle, bookmark: Bookmark) -> None:
        progress = {"bookmark": bookmark, "unswept": unswept, "redacted": redacted}
        await cycles.change(project.id, lambda book: book.having(cycle).replace(**progress))

    book = await cycles.logbooks.get(project.id)
    if not book or not book.under_way:
        return
    cycle, bookmark, unswept = _taken_up(book.under_way), book.bookmark, dict(book.unswept)
    redacted = dict(book.redacted)
    work = Work(cycles.runtime, cycles.settings, project, is_requested=bool(cycle.requested_by), awaited=cycles.queued)
    first = next((number for number, task in enumerate(TASKS) if task.name == bookmark.task), 0)
    for task in TASKS[first:]:
        if task.is_redaction and redacted.get(task.name, 0) >= RULES_VERSION:
            continue
        is_shared_out = task.is_sweep and not work.is_requested
        start = unswept.get(task.name, "") if is_shared_out else ""
        after: str | None = bookmark.after if task.name == bookmark.task else start
        pages_left = work.settings.maintenance_pages if is_shared_out else math.inf
        cycle, saved = _recorded(cycle, task, Findings(), 0), 0.0
        while after is not None and pages_left:
            pages_left -= 1
            if (started := time.monotonic()) - saved > _SAVE_EVERY_S:
                await save(cycle, Bookmark(task=task.name, after=after))
                saved = started
            page = await _attempt(work, task, after)
            cycle, after = _recorded(cycle, task, page.findings, time.monotonic() - started), page.next
            if task.is_redaction and after is None and not page.findings.problems:
                redacted[task.name] = RULES_VERSION
            # What was mended is not found again, so it must be on record before the cycle can be cut short.
            saved = 0.0 if any(page.findings.changed.values()) else saved
        if task.is_sweep:
            unswept[task.name] = after or ""
    await save(cycle, Bookmark(task=TASKS[-1].name))
    cycle = await verification.ask(cycles, project, cycle.replace(state="finished", finished=datetime.now(UTC)))
    await save(cycle, Bookmark())
    log.info("cycle %d of %s finished with %d problems", cycle.number, project.name, len(cycle.problems))


def _taken_up(cycle: Cycle) -> Cycle:
    if cycle.state == "running":
        return cycle.replace(interruptions=cycle.interruptions + 1)
    return cycle.replace(state="running", started=datetime.now(UTC))


async def _attempt(work: Work, task: Task, after: str) -> Page:
    """A task that fails is reported, and the rest still run."""
    try:
        return await task.do(work, after)
    except TeamgraphError as error:
        problem = error.message
    except OSError as error:
        problem = f"{error.filename} cannot be read: {error.strerror}."
    except Exception:
        log.exception("the task %s failed", task.name)
        problem = f"The task {task.name} failed. See the maintenance log."
    return Page(findings=Findings(problems=[redact(problem)]))


def _recorded(cycle: Cycle, task: Task, found: Findings, seconds: float) -> Cycle:
    steps = {step.name: step for step in cycle.steps}
    steps[task.step] = with_findings(steps.get(task.step) or Step(name=task.step), found, seconds)
    return cycle.replace(steps=list(steps.values()))
