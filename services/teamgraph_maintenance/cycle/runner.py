"""Runs a project's cycle from its checkpoint."""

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
from teamgraph_maintenance.cycle.context import Cycles, TaskContext
from teamgraph_maintenance.cycle.history import Checkpoint, with_findings
from teamgraph_maintenance.cycle.steps import TASKS, Task

log = logging.getLogger(__name__)

_SAVE_EVERY_S = 2.0


async def run_cycle(cycles: Cycles, project: Project) -> None:
    """Run or resume the project's unfinished cycle. The caller must hold the lease."""
    history = await cycles.histories.get(project.id)
    if not history or not history.under_way:
        return
    cycle, resume_at = _started(history.under_way), history.bookmark
    unswept, redacted = dict(history.unswept), dict(history.redacted)

    async def save(cycle: Cycle, checkpoint: Checkpoint) -> None:
        progress = {"bookmark": checkpoint, "unswept": unswept, "redacted": redacted}
        await cycles.change(project.id, lambda history: history.with_cycle(cycle).replace(**progress))

    context = TaskContext(cycles, project, is_requested=bool(cycle.requested_by))
    first = next((number for number, task in enumerate(TASKS) if task.name == resume_at.task), 0)
    for task in TASKS[first:]:
        if task.is_redaction and redacted.get(task.name, 0) >= RULES_VERSION:
            continue
        is_partial = task.is_sweep and not context.is_requested
        start = unswept.get(task.name, "") if is_partial else ""
        cursor: str | None = resume_at.after if task.name == resume_at.task else start
        pages_left = cycles.settings.maintenance_pages if is_partial else math.inf
        cycle, next_save = _with_findings(cycle, task, Findings(), 0), 0.0
        while cursor is not None and pages_left:
            pages_left -= 1
            if (started := time.monotonic()) > next_save:
                await save(cycle, Checkpoint(task=task.name, after=cursor))
                next_save = started + _SAVE_EVERY_S
            page = await _run_page(context, task, cursor)
            cycle, cursor = _with_findings(cycle, task, page.findings, time.monotonic() - started), page.next
            if task.is_redaction and cursor is None and not page.findings.problems:
                redacted[task.name] = RULES_VERSION
            # What was repaired is not found again, so it is saved before the cycle can be interrupted.
            if any(page.findings.changed.values()):
                next_save = 0.0
        if task.is_sweep:
            unswept[task.name] = cursor or ""
    await save(cycle, Checkpoint(task=TASKS[-1].name))
    cycle = await verification.ask(cycles, project, cycle.replace(state="finished", finished=datetime.now(UTC)))
    await save(cycle, Checkpoint())
    log.info("cycle %d of %s finished with %d problems", cycle.number, project.name, len(cycle.problems))


def _started(cycle: Cycle) -> Cycle:
    if cycle.state == "running":
        return cycle.replace(interruptions=cycle.interruptions + 1)
    return cycle.replace(state="running", started=datetime.now(UTC))


async def _run_page(context: TaskContext, task: Task, cursor: str) -> Page:
    """Run one page of a task. A failure becomes a problem in the report, so that the other tasks still run."""
    try:
        return await task.run(context, cursor)
    except TeamgraphError as error:
        problem = error.message
    except OSError as error:
        problem = f"{error.filename} cannot be read: {error.strerror}."
    except Exception:
        log.exception("the task %s failed", task.name)
        problem = f"The task {task.name} failed. See the maintenance log."
    return Page(findings=Findings(problems=[redact(problem)]))


def _with_findings(cycle: Cycle, task: Task, findings: Findings, seconds: float) -> Cycle:
    steps = {step.name: step for step in cycle.steps}
    steps[task.step] = with_findings(steps.get(task.step) or Step(name=task.step), findings, seconds)
    return cycle.replace(steps=list(steps.values()))
