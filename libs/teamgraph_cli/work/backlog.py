"""Finds the runs to work on, or starts them, and makes each one this process's own."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from teamgraph_cli.runs import repository
from teamgraph_cli.team.folders import running_lock, team_folder
from teamgraph_cli.work.context import WorkContext
from teamgraph_cli.work.process import STOP_TIMEOUT_S
from teamgraph_cli.work.records import RunRecord, work_folder
from teamgraph_cli.work.staffing import choose_agents, declaration_of, headless_client
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import board
from teamgraph_contracts.operations.presence import TEAM_STATUS, TeamStatus
from teamgraph_contracts.operations.shipping import RUN_ASSIGN, RunAssign
from teamgraph_contracts.operations.workflow import WORKFLOW, Run, WorkflowCall
from teamgraph_contracts.policy.workflow import PERSON
from teamgraph_core.client.credentials import connect_as_agent
from teamgraph_core.client.runs import with_content
from teamgraph_core.errors import Conflict, Forbidden, Invalid, TeamgraphError
from teamgraph_core.excerpts import one_line
from teamgraph_core.local.locks import is_held, locked
from teamgraph_core.local.state_files import read_state, write_state

_CHOOSING_TIMEOUT_S = 300.0


class TakenRun(NamedTuple):
    run: Run
    record: RunRecord
    lock: contextlib.ExitStack
    """Close it when the work on the run has ended."""
    is_new: bool = False


def is_open(run: Run) -> bool:
    return run.status in ("running", "blocked")


def agents_of(runs: Iterable[Run]) -> set[str]:
    return {agent for run in runs for agent in (run.agents or {}).values()}


def same_change(runs: Sequence[Run], title: str) -> Run | None:
    """Return the run with this title that has neither landed nor been cancelled."""
    wanted = one_line(title).casefold()
    unlanded = (run for run in runs if run.branch and (is_open(run) or run.ready_to_land))
    return next((run for run in unlanded if one_line(run.title).casefold() == wanted), None)


def is_ready(task: board.Task, online: Collection[str]) -> bool:
    """Return whether a task is free to take. One with subtasks is done by them, and a person's is not for agents."""
    is_kept = task.assignee is not None and (task.assignee.startswith("@") or task.assignee in online)
    return task.status == "todo" and not (task.waiting_on or task.subtasks or is_kept)


def base_has_dependencies(root: Path, task: board.Task, runs: Sequence[Run]) -> bool:
    """Return whether the base branch holds the changes of the task's dependencies, which a closed task may not."""
    needed = [run for run in runs if run.task in (task.depends_on or []) and run.status != "cancelled"]
    return all(
        run.landed is not None and repository.is_ancestor(root, run.landed, f"refs/heads/{run.base_branch}")
        for run in needed
        if run.landed or is_open(run) or run.ready_to_land
    )


class Backlog:
    def __init__(self, context: WorkContext) -> None:
        self._context = context
        self._claims = work_folder(context.checkout) / "claims.json"
        self._tried_tasks: set[int] = set()

    def check_workflow(self) -> None:
        """Raise an error, before anything is started, if one of the workflow's agents has no client to run."""
        section = self._context.policy.workflow
        name = self._context.options.workflow or section.default
        if name in section.names:
            roles = {role for step in section.steps_of(name) for role in step.roles} - {PERSON}
            self._check_clients(choose_agents(self._context.policy, roles, {}, ()), self._context.options.client)

    def unfinished(self) -> list[int]:
        """Return the runs that were left by an earlier `teamgraph work` on this machine, oldest first."""
        found = []
        for run in self._context.runs():
            record = RunRecord(self._context.checkout, run)
            if not record.exists or is_held(record.lock):
                continue
            if is_open(run) or (run.ready_to_land and self._context.options.land):
                found.append(run.id)
            elif run.landed or run.status == "cancelled":
                record.remove()
        return sorted(found)

    def take(self, run_id: int) -> TakenRun:
        """Raises Conflict if another process or an agent's own session drives it."""
        with self._choosing():
            return self._take(self._context.show(run_id))

    def take_title(self, title: str, note: str | None, file: str | None) -> TakenRun:
        with self._choosing():
            if run := same_change(self._context.runs(), title):
                kept = " It keeps the brief that it began with." if note or file else ""
                news = f"A run with this title exists, so no other is started.{kept}"
                self._context.progress.event(run.id, "resumed", news)
                return self._take(self._context.show(run.id))
            return self._take(self._start(title, note, file))

    def take_task(self) -> TakenRun | None:
        """Claim the most urgent task that is ready, and start its run."""
        context = self._context
        with self._choosing():
            runs, online = context.runs(), self._online()
            has_run = {run.task for run in runs if is_open(run) or run.ready_to_land}
            # A claim is noted before it is made, so one that a crash left without a run is taken up again.
            cut_off = read_state(self._claims).get("task")
            for task in context.call(board.BOARD_LIST, NoArguments()).tasks:
                is_ours = task.id == cut_off and task.assignee == context.person and task.status == "in_progress"
                if task.id in has_run or task.id in self._tried_tasks or not (is_ours or is_ready(task, online)):
                    continue
                if base_has_dependencies(context.checkout.root, task, runs) and self._claim(task):
                    return self._start_task(task, runs)
        return None

    def assign_again(self, run: Run, record: RunRecord) -> None:
        """Choose agents for a run that a landing has sent back. It keeps those that no open run has taken."""
        with self._choosing():
            self._assign(run, record)

    def _claim(self, task: board.Task) -> bool:
        context = self._context
        write_state(self._claims, {"task": task.id})
        self._tried_tasks.add(task.id)
        try:
            if task.assignee not in (None, context.person):
                context.call(board.TASK_UPDATE, board.TaskUpdate(id=task.id, assignee=context.person))
            if task.status == "todo":
                context.connection.call(board.TASK_CLAIM, board.TaskClaim(id=task.id))
        except Conflict:
            return False
        return True

    def _start_task(self, task: board.Task, runs: Sequence[Run]) -> TakenRun:
        context = self._context
        detail = context.call(board.TASK_LIST, board.TaskList(id=task.id)).tasks[0].detail
        try:
            twin = same_change([run for run in runs if is_open(run) and not (run.task or run.agents)], task.title)
            taken = self._take(context.show(twin.id) if twin else self._start(task.title, detail), task.id)
        except TeamgraphError as error:
            note = f"No run could be started: {error.message}"[:2000]
            context.call(board.TASK_UPDATE, board.TaskUpdate(id=task.id, status="todo", note=note))
            raise
        self._claims.unlink(missing_ok=True)
        return taken._replace(is_new=True)

    def _start(self, title: str, note: str | None, file: str | None = None) -> Run:
        context = self._context
        request = WorkflowCall(action="start", title=title, workflow=context.options.workflow, note=note, file=file)
        arguments = with_content(context.connection.client, context.checkout, request.arguments())
        (run,) = context.connection.call(WORKFLOW, WorkflowCall.parse(arguments)).runs
        context.progress.event(run.id, "started", f"Started, with the workflow {run.workflow}: {title}")
        return context.show(run.id)

    def _take(self, run: Run, task: int | None = None) -> TakenRun:
        context = self._context
        if not run.branch and is_open(run):
            raise Invalid(f"Run {run.id} began without a worktree, so it cannot go on unattended. Start a new one.")
        record = RunRecord(context.checkout, run)
        with contextlib.ExitStack() as lock:
            try:
                lock.enter_context(locked(record.lock, wait_s=0.2))
            except TimeoutError as error:
                raise Conflict(f"Another `teamgraph work` is working on run {run.id}.") from error
            if is_open(run):
                self._assign(run, record, task)
            return TakenRun(context.show(run.id), record, lock.pop_all())

    def _assign(self, run: Run, record: RunRecord, task: int | None = None) -> None:
        agents = self._staff(run, record)
        record.begin(self._context.options.client)
        self._context.call(RUN_ASSIGN, RunAssign(id=run.id, agents=agents, task=task))

    def _staff(self, run: Run, record: RunRecord) -> dict[str, str]:
        context = self._context
        others = [other for other in context.runs() if other.id != run.id]
        driven = [other for other in others if is_held(RunRecord(context.checkout, other).lock)]
        # An agent that is busy with another unattended run has not begun this one's step, so that can be passed on.
        asked = set(run.waiting_for or []) - agents_of(filter(is_open, driven))
        # After a kill, the run's own agents look online for a minute more.
        own = set((run.agents or {}).values()) if record.exists else set()
        for agent in own & asked:
            with contextlib.suppress(TimeoutError), locked(running_lock(context.checkout, agent), STOP_TIMEOUT_S):
                pass  # The client of a `work` that was killed has gone.
        elsewhere = (self._online() - own) | self._running()
        if at_work := sorted(elsewhere & asked):
            raise Conflict(
                f"{at_work[0]} has run {run.id}'s step {run.step}, and is running in another session. "
                f"Leave it to that, or end it first, as with `teamgraph team close {at_work[0]}`."
            )
        # A run that is being landed is finished, and may yet come back to its agents.
        taken = elsewhere | agents_of(filter(is_open, others)) | (agents_of(driven) - own)
        roles = dict.fromkeys(role for step in run.steps or [] for role in step.roles if role != PERSON)
        while True:
            agents = choose_agents(context.policy, roles, run.agents or {}, taken)
            if not (foreign := {name for role, name in agents.items() if not self._may_use(name, role)}):
                self._check_clients(agents, context.options.client or record.client)
                return agents
            taken |= foreign

    def _may_use(self, name: str, role: str) -> bool:
        """Put an agent on the roster, so that mail can reach it. On a shared deployment it may be a colleague's."""
        try:
            connect_as_agent(self._context.checkout, name, None if name in self._context.policy.agents else role)
        except Forbidden as error:
            if "agent. Choose another name" not in error.message:
                raise
            return False
        return True

    def _check_clients(self, agents: dict[str, str], wanted: str | None) -> None:
        for role, name in agents.items():
            headless_client(self._context.checkout.root, name, declaration_of(self._context.policy, name, role), wanted)

    def _online(self) -> set[str]:
        return {each.name for each in self._context.call(TEAM_STATUS, TeamStatus()).agents if each.status != "offline"}

    def _running(self) -> set[str]:
        names = (folder.name for folder in (team_folder(self._context.checkout) / "agents").glob("*"))
        return {name for name in names if is_held(running_lock(self._context.checkout, name))}

    @contextlib.contextmanager
    def _choosing(self) -> Iterator[None]:
        """Keep two processes from starting the same title or task, or choosing the same agents."""
        with locked(work_folder(self._context.checkout) / "choosing.lock", _CHOOSING_TIMEOUT_S):
            yield
