"""Takes one run as far as it can go: starts a turn for each open request, and has its jobs done."""

import contextlib
import time
from collections import defaultdict
from pathlib import Path

from teamgraph_cli.runs.display import format_event
from teamgraph_cli.runs.outcomes import JOB_DESCRIPTIONS
from teamgraph_cli.work import prompts, rules
from teamgraph_cli.work.backlog import Backlog, is_open
from teamgraph_cli.work.context import Stop, WorkContext
from teamgraph_cli.work.headless import HEADLESS
from teamgraph_cli.work.jobs import has_job, run_subcommand
from teamgraph_cli.work.questions import Questions, is_for_person
from teamgraph_cli.work.records import RunRecord
from teamgraph_cli.work.turn import Request, Turn
from teamgraph_contracts.operations.presence import TEAM_STATUS, TeamStatus
from teamgraph_contracts.operations.shipping import RUN_CHANGES, RunChanges
from teamgraph_contracts.operations.workflow import Run, RunEvent
from teamgraph_core.errors import Conflict, TeamgraphError
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.workspace.fingerprints import fingerprint_checkout

_POLL_S = 0.2
_REFRESH_S = 1.0
_CHANGES_EVERY_S = 15.0
_MAX_LANDINGS = 10
_QUOTED_CHARACTERS = 500


class RunDriver:
    """The caller holds the lock of the run's record."""

    def __init__(self, context: WorkContext, backlog: Backlog, run: Run, record: RunRecord) -> None:
        self.run = run
        self.questions = Questions(context)
        self._context, self._backlog, self._record = context, backlog, record
        self._turns: dict[str, Turn] = {}
        self._attempts: defaultdict[int, rules.Attempts] = defaultdict(rules.Attempts)
        self._job_attempts = rules.Attempts()
        self._busy_since: dict[int, float] = {}
        self._senders = set((run.agents or {}).values())
        self._shown: list[RunEvent] = list(run.history or [])
        self._landings = 0
        self._refreshed = self._changes_reported = 0.0

    def drive(self) -> Stop:
        """Return why the work on the run has ended. No client is left running."""
        try:
            while True:
                self._step()
        except Stop as stop:
            return stop
        except (TeamgraphError, OSError) as error:
            return self._context.reason_to_stop() or Stop("failed", str(error))
        finally:
            with contextlib.ExitStack() as ending:
                for turn in self._turns.values():
                    ending.push(turn)
            with contextlib.suppress(TeamgraphError):
                self._refresh()

    def _step(self) -> None:
        over = [turn for turn in self._turns.values() if turn.poll()]
        for turn in over:
            self._turns.pop(turn.request.agent).close()
        if over or time.monotonic() - self._refreshed >= _REFRESH_S:
            self._refresh()
        for turn in over:
            self._judge(turn)
        if self.run.status == "cancelled":
            raise Stop("stopped", "It was cancelled.")
        if not self._turns:
            self._stop_if_settled()
        if stop := self._context.reason_to_stop():
            raise stop
        if not self._turns and has_job(self.run):
            self._do_jobs()
        elif not self._turns and self.run.status == "finished":
            self._land()
        else:
            self._start_turns()
            self._report_changes()
            self._context.interrupted.wait(_POLL_S)

    def _refresh(self) -> None:
        self.run = run = self._context.show(self.run.id)
        self.questions.refresh(run, self._senders)
        self._refreshed = time.monotonic()
        for event in run.history or []:
            if event not in self._shown:
                self._context.progress.event(run.id, event.what, format_event(event))
        self._shown = list(run.history or [])
        steps = {request.agent: request for request in self._step_requests()}
        for agent, turn in self._turns.items():
            turn.follow(run, turn.request if turn.request.id in self.questions.open else steps.get(agent))

    def _step_requests(self) -> list[Request]:
        roles = {agent: role for role, agent in (self.run.agents or {}).items()}
        asked = (self.run.requests or {}).items()
        return [Request(id, agent, roles[agent], is_step=True) for agent, id in asked if agent in roles]

    def _stop_if_settled(self) -> None:
        """Raise Stop if the run has arrived, or needs a person."""
        run = self.run
        if run.landed:
            raise Stop("landed", f"It has landed on {run.base_branch} as {run.landed[:12]}.")
        if run.status == "finished" and not run.ready_to_land:
            raise Stop("ready", "It is finished, and has nothing to land.")
        if run.status == "finished" and not self._context.options.land:
            raise Stop("ready", f"{run.branch} is ready. `teamgraph run land {run.id}` lands it on {run.base_branch}.")
        if run.status == "blocked":
            raise Stop("stopped", f"It is blocked: {run.problem}. `teamgraph run unblock {run.id}` lets it go on.")
        if run.status != "running" or run.job:
            return
        requests = self._step_requests()
        if not requests:
            asked = [self.questions.in_full(id).text for id in (run.requests or {}).values()]
            raise Stop("stopped", "\n".join([f"{run.step} waits for {' and '.join(run.waiting_for or [])}.", *asked]))
        waits = [[each for each in self.questions.asked_by(r.agent, r.id) if is_for_person(each)] for r in requests]
        if all(waits):
            raise Stop("stopped", f"{waits[0][0].sender} cannot go on without an answer from {waits[0][0].to}.")

    def _start_turns(self) -> None:
        for question in list(self.questions.open.values()):
            if not is_for_person(question) and question.to not in self._turns and self._is_due(question.id):
                self._ask_teammate(question.id)
        # An agent that is still winding up the last step could change what the next one is to review.
        steps = self._step_requests()
        if any(turn.request.is_step and turn.request not in steps for turn in self._turns.values()):
            return
        for request in steps:
            is_waiting = request.agent in self._turns or self.questions.asked_by(request.agent, request.id)
            if is_waiting or not self._is_due(request.id) or self._start(request):
                continue
            if self._has_waited_too_long(request.id):
                problem = f"{request.agent} is at work elsewhere, such as in the team's tmux, and has this step."
                raise Stop("stopped", f"{problem} `teamgraph team close {request.agent}` frees it.")

    def _ask_teammate(self, id: int) -> None:
        """Start a turn for an agent who was asked something, unless it is running and so hears of it anyway."""
        question = self.questions.open[id]
        self._attempts[id] = self._attempts[id].paused(time.monotonic(), _REFRESH_S)
        team = {agent.name: agent for agent in self._context.call(TEAM_STATUS, TeamStatus()).agents}
        teammate = team.get(question.to)
        is_ours = question.to in self._senders
        is_free = teammate is not None and (is_ours or teammate.status == "offline")
        if teammate and is_free and self._start(Request(id, teammate.name, teammate.role, is_step=False)):
            self._senders.add(teammate.name)
        elif teammate is None or self._has_waited_too_long(id):
            self.questions.give_up(self.run, question)

    def _is_due(self, id: int) -> bool:
        return time.monotonic() >= self._attempts[id].not_before

    def _has_waited_too_long(self, id: int) -> bool:
        waited_s = time.monotonic() - self._busy_since.setdefault(id, time.monotonic())
        return waited_s >= self._context.options.limits.stall_minutes * 60

    def _start(self, request: Request) -> bool:
        """Start a turn, and return False if its agent is at work elsewhere."""
        run, context = self.run, self._context
        try:
            turn = Turn(context, run, self._record, request)
        except TimeoutError:
            if request.id not in self._busy_since:
                context.progress.event(run.id, "waiting", f"Waiting for {request.agent}, who is at work elsewhere.")
            return False
        self._turns[request.agent] = turn
        self._busy_since.pop(request.id, None)
        message, last = self.questions.in_full(request.id), self._attempts[request.id].last
        answers = self.questions.answers(request.agent, request.id)
        if request.is_step:
            turn.start(prompts.step_prompt(run, context.person, message, last, answers))
        else:
            turn.start(prompts.question_prompt(run, message, last))
        subject = run.step if request.is_step else f"request {request.id}"
        context.progress.event(run.id, "turn", f"{request.agent} ({turn.client}) works on {subject}.")
        return True

    def _judge(self, turn: Turn) -> None:
        """Count a turn that left its request open. Raises Stop when that has happened too often to a step."""
        request, limits = turn.request, self._context.options.limits
        if request not in self._step_requests() and request.id not in self.questions.open:
            return
        ending = rules.ending(
            stalled=turn.interruption == "stalled",
            died=turn.failure is not None,
            asked=request.is_step and bool(self.questions.asked_by(request.agent, request.id)),
            prompted=request == turn.first_request,
        )
        if ending is None:
            return
        problem = _describe_ending(turn, ending)
        attempts = self._attempts[request.id] = self._attempts[request.id].after(ending, time.monotonic())
        if not attempts.are_used_up(limits):
            if ending != "asked":
                self._context.progress.event(self.run.id, "retry", f"{problem} {_next_try(attempts)}")
        elif request.is_step:
            raise Stop("failed", f"{self.run.step} is not done after {attempts.count} turns. {problem}")
        else:
            self.questions.give_up(self.run, self.questions.open[request.id])

    def _do_jobs(self) -> None:
        if time.monotonic() < self._job_attempts.not_before:
            self._context.interrupted.wait(_POLL_S)
            return
        job = JOB_DESCRIPTIONS[self.run.job or "prepare"]
        self._context.progress.event(self.run.id, "job", f"It waits for Teamgraph to {job}.")
        problem = run_subcommand(self._context, "advance", self.run.id)
        self._refresh()
        if not (problem and has_job(self.run)):
            self._job_attempts = rules.Attempts()
            return
        self._job_attempts = self._job_attempts.after("died", time.monotonic())
        if self._job_attempts.are_used_up(self._context.options.limits):
            raise Stop("failed", problem)
        self._context.progress.event(self.run.id, "retry", f"{problem} {_next_try(self._job_attempts)}")

    def _land(self) -> None:
        self._landings += 1
        if self._landings > _MAX_LANDINGS:
            raise Stop("failed", f"It came back from {_MAX_LANDINGS} landings.")
        self._context.progress.event(self.run.id, "landing", f"Landing {self.run.branch} on {self.run.base_branch}.")
        problem = run_subcommand(self._context, "land", self.run.id)
        self._refresh()
        if self.run.status == "finished" and not self.run.landed:
            raise Stop("stopped", f"{self.run.branch} is ready, and could not be landed. {problem or ''}")
        if is_open(self.run):
            self._assign_again()

    def _assign_again(self) -> None:
        """Since the run was finished, its agents may have gone on to other runs."""
        try:
            self._backlog.assign_again(self.run, self._record)
        except Conflict as error:
            raise Stop("stopped", error.message) from error
        self._refresh()
        self._senders = set((self.run.agents or {}).values())

    def _report_changes(self) -> None:
        """Tell the broker which files the run has touched, so that runs that overlap hear of it early."""
        run = self.run
        if self._turns and run.worktree and time.monotonic() - self._changes_reported >= _CHANGES_EVERY_S:
            self._changes_reported = time.monotonic()
            with contextlib.suppress(TeamgraphError, OSError):
                paths = run.changes(fingerprint_checkout(Path(run.worktree), run.base)["files"])
                self._context.connection.call(RUN_CHANGES, RunChanges.parse({"id": run.id, "paths": list(paths)}))


def _describe_ending(turn: Turn, ending: rules.Ending) -> str:
    agent, state = turn.request.agent, turn.state
    if ending == "stalled":
        return f"{agent} was silent for too long (--stall-minutes)."
    if turn.failure:
        return f"{agent}: {turn.failure.rstrip('.')}."
    if ending == "asked":
        return f"{agent} keeps asking questions."
    parts = [f"{agent} ended its turn without finishing."]
    if state.denied:
        tools = ", ".join(dict.fromkeys(state.denied))
        parts.append(f"It was refused {tools}. {HEADLESS[turn.client].permission_advice}")
    if state.last_words:
        parts.append(f'It said: "{shortened(one_line(state.last_words), _QUOTED_CHARACTERS)}"')
    return " ".join(parts)


def _next_try(attempts: rules.Attempts) -> str:
    pause_s = attempts.not_before - time.monotonic()
    return f"Trying again in {pause_s:.0f} s." if pause_s > 0 else "Asking again."
