"""What `teamgraph work` prints at its end: how far each run came, what to do next, and what it cost."""

from collections.abc import Sequence
from typing import Self

from teamgraph_cli.runs.display import usage_lines
from teamgraph_cli.work.context import Stop, WorkContext
from teamgraph_cli.work.rules import Outcome, exit_code
from teamgraph_contracts.evidence import StepUsage, Tokens, total_tokens
from teamgraph_contracts.models import Model, NoArguments
from teamgraph_contracts.operations.board import BOARD_LIST, Task
from teamgraph_contracts.operations.messages import Message
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.redaction import redact

_MAX_TASKS_LISTED = 20


class RunResult(Model):
    id: int
    title: str
    outcome: Outcome
    reason: str
    can_go_on: bool
    blocked: bool
    step: str | None
    branch: str | None
    worktree: str | None
    landed: str | None
    task: int | None
    questions: list[Message]
    """Those that wait for a person's answer."""
    usage: list[StepUsage]
    tokens: Tokens

    @classmethod
    def of(cls, run: Run, stop: Stop, questions: Sequence[Message]) -> Self:
        return cls(
            **run.model_dump(include={"id", "title", "step", "branch", "worktree", "landed", "task"}),
            outcome=stop.outcome,
            reason=redact(str(stop)),
            can_go_on=run.status in ("running", "blocked"),
            blocked=run.status == "blocked",
            questions=list(questions),
            usage=run.usage or [],
            tokens=total_tokens(run.usage or []),
        )


class TaskLeft(Model):
    id: int
    title: str
    reason: str


class Summary(Model):
    runs: list[RunResult]
    tokens: Tokens
    """Of these runs, since each began."""
    exit_code: int
    problem: str | None = None
    """Why no further run was taken."""
    tasks_left: list[TaskLeft] | None = None

    @classmethod
    def of(cls, results: Sequence[RunResult], halt: Stop | None) -> Self:
        outcomes = [each.outcome for each in results] + ([halt.outcome] if halt else [])
        is_told = halt is None or any(each.reason == redact(str(halt)) for each in results)
        return cls(
            runs=sorted(results, key=lambda result: result.id),
            tokens=total_tokens(result.tokens for result in results),
            exit_code=exit_code(outcomes),
            problem=None if is_told else redact(str(halt)),
        )


def tasks_left(context: WorkContext) -> list[TaskLeft]:
    """Return the tasks that are still to do, each with why it was not taken."""
    unlanded = {run.task: run.id for run in context.runs() if run.task and not run.landed and run.status != "cancelled"}
    tasks = [task for task in context.call(BOARD_LIST, NoArguments()).tasks if task.status == "todo"]
    return [TaskLeft(id=task.id, title=task.title, reason=_why_left(task, unlanded)) for task in tasks]


def _why_left(task: Task, unlanded: dict[int, int]) -> str:
    if runs := [str(unlanded[id]) for id in task.depends_on or [] if id in unlanded]:
        return f"waits until run {' and '.join(runs)} has landed"
    if task.waiting_on:
        return f"waits for task {' and '.join(map(str, task.waiting_on))}"
    if task.subtasks:
        return "is done by its subtasks"
    if task.assignee:
        return f"is kept for {task.assignee}"
    return "was not started" + (", or the base branch lacks what it depends on" if task.depends_on else "")


def format_summary(summary: Summary) -> str:
    paragraphs = [_format_result(result) for result in summary.runs]
    if len(summary.runs) > 1:
        paragraphs.append(f"All runs: {_format_tokens(summary.tokens)}")
    if left := summary.tasks_left:
        lines = [f"Task {task.id} ({task.title}) {task.reason}." for task in left[:_MAX_TASKS_LISTED]]
        more = ["`teamgraph board` lists the rest."] if len(left) > _MAX_TASKS_LISTED else []
        paragraphs.append("\n".join([*lines, *more]))
    if summary.problem:
        paragraphs.append(summary.problem)
    return "\n\n".join(paragraphs)


def _format_result(result: RunResult) -> str:
    at = f" at {result.step}" if result.step else ""
    lines = [f"Run {result.id} ({result.title}): {result.outcome}{at}.", result.reason]
    for question in result.questions:
        lines += [f"{question.sender} asks: {question.text}", f"Answer with `teamgraph reply {question.id} TEXT`."]
    if result.can_go_on:
        lines.append(f"`teamgraph work --run {result.id}` carries on.")
    return "\n".join([*lines, *usage_lines(result.usage)])


def _format_tokens(tokens: Tokens) -> str:
    cost = "" if tokens.cost_usd is None else f", ${tokens.cost_usd:.2f} where a client stated its cost"
    return f"{tokens.input:,} tokens in, {tokens.cached:,} from a cache, {tokens.output:,} out{cost}."
