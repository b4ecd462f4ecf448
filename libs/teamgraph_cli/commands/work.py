"""`teamgraph work`: runs that headless clients take to a branch that is ready to land."""

import os
import signal
import sys
from enum import StrEnum
from typing import Annotated

import typer

from teamgraph_cli.output import print_reply
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.team.isolation import choose_sandbox, require_bubblewrap
from teamgraph_cli.work import scheduler
from teamgraph_cli.work.backlog import Backlog
from teamgraph_cli.work.context import Options, WorkContext
from teamgraph_cli.work.progress import Progress
from teamgraph_cli.work.rules import Limits
from teamgraph_cli.work.summary import format_summary
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.status import WHOAMI
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Forbidden, Invalid
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.guard.sandbox import in_sandbox

app = typer.Typer()

_DEFAULTS = Limits()


class HeadlessName(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    GEMINI = "gemini"


def _positive(minutes: float | None) -> float | None:
    if minutes is not None and not minutes > 0:
        raise typer.BadParameter("It must be more than 0.")
    return minutes


@app.command()
def work(
    title: Annotated[list[str] | None, typer.Argument(help="What is to change. Without it, carry on.")] = None,
    note: Annotated[str | None, typer.Option(help="More on the change, for the team.")] = None,
    file: Annotated[str | None, typer.Option(help="A brief for the team, from the repository's root.")] = None,
    run: Annotated[int | None, typer.Option(help="Carry on with this run only.")] = None,
    board: Annotated[bool, typer.Option("--board", help="Work through the ready tasks, with a run for each.")] = False,
    parallel: Annotated[int, typer.Option(min=1, max=16, help="How many runs at a time.")] = 1,
    workflow: Annotated[str | None, typer.Option(help="standard, small, or one of teamgraph.toml.")] = None,
    client: Annotated[HeadlessName | None, typer.Option(help="For agents that do not name their own.")] = None,
    land: Annotated[bool, typer.Option("--land", help="Land each run that is ready. Nothing is pushed.")] = False,
    max_minutes: Annotated[float | None, typer.Option(callback=_positive, help="Stop after this long.")] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many, in and out. Reads from a cache do not count.")
    ] = None,
    stall_minutes: Annotated[
        float, typer.Option(callback=_positive, help="End a client that is silent this long, or thrice that in a tool.")
    ] = _DEFAULTS.stall_minutes,
    retries: Annotated[int, typer.Option(min=0, help="For a client that stalls or dies.")] = _DEFAULTS.retries,
    sandbox: Annotated[
        bool | None, typer.Option("--sandbox/--no-sandbox", help="By default as last time, and at first on.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with progress on standard error.")] = False,
) -> None:
    """Take a change to a branch that is ready to land, with headless clients.

    It exits 0 when every run is ready or has landed, 3 when one waits for a person or a budget is spent, 1 when one
    has failed, and 130 when it was interrupted.
    """
    if [bool(title), run is not None, board].count(True) > 1:
        raise Invalid("Give only one of a title, --run and --board.")
    if (note or file) and not title:
        raise Invalid("--note and --file describe a new run, so they need a title.")
    if in_sandbox():
        raise Forbidden("`teamgraph work` is run by a person, from outside the sandbox.")
    person = JobContext.open(find_checkout())
    _require_team(person.policy)
    sandboxed = choose_sandbox(person.checkout, sandbox) and (sys.platform == "linux" or sandbox is True)
    if sandboxed:
        require_bubblewrap()
    limits = Limits(max_minutes, max_tokens, stall_minutes, retries)
    options = Options(workflow, client.value if client else None, sandboxed, land, parallel, limits)
    name = person.connection.call(WHOAMI, NoArguments()).name
    with Progress(as_json=as_json) as progress:
        context = WorkContext(person.connection, person.policy, name, options, progress)
        backlog = Backlog(context)
        if title or board:
            backlog.check_workflow()
        if not sandboxed:
            progress.event(None, "notice", "There is no sandbox, so each client has only the rights that you gave it.")
        _stop_on_signals(context)
        if title:
            summary = scheduler.work_on(context, backlog, backlog.take_title(" ".join(title), note, file))
        elif run is not None:
            summary = scheduler.work_on(context, backlog, backlog.take(run))
        else:
            summary = scheduler.carry_on(context, backlog, board=board)
    nothing = "No task is ready." if board else 'There is no run to carry on with. `teamgraph work "TITLE"` starts one.'
    text = format_summary(summary)
    print_reply(summary, f"\n{text}" if summary.runs else text or nothing, as_json)
    raise typer.Exit(summary.exit_code)


def _require_team(policy: Policy) -> None:
    if not policy.roles:
        raise Invalid("Unattended work needs roles, and this project has none. Run `teamgraph init --team`.")
    if not policy.workflow.worktrees:
        raise Invalid(
            "Unattended work needs a worktree for each run. Set `worktrees = true` under [workflow] in teamgraph.toml, "
            "and run `teamgraph apply`."
        )


def _stop_on_signals(context: WorkContext) -> None:
    def stop(number: int, _: object) -> None:
        if context.interrupted.is_set() and number == signal.SIGINT:
            os._exit(128 + number)  # Each supervisor ends its client once we are gone.
        context.interrupted.set()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # `nohup` has a hang-up ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
