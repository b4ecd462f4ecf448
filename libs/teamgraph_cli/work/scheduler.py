"""Drives runs side by side, each in a thread, and takes the next one whenever there is room."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from teamgraph_cli.work.backlog import Backlog, TakenRun
from teamgraph_cli.work.context import Stop, WorkContext
from teamgraph_cli.work.driver import RunDriver
from teamgraph_cli.work.questions import is_for_person
from teamgraph_cli.work.rules import MAX_FAILED_RUNS, keeps_failing
from teamgraph_cli.work.summary import RunResult, Summary, tasks_left
from teamgraph_core.errors import Conflict, TeamgraphError

_LOOK_AGAIN_S = 5.0


def work_on(context: WorkContext, backlog: Backlog, taken: TakenRun) -> Summary:
    result, _ = _drive(context, backlog, taken)
    return Summary.of([result], None)


def carry_on(context: WorkContext, backlog: Backlog, *, board: bool) -> Summary:
    """Finish the runs that were left, and with `board` go on to the tasks that are or become ready."""
    left = _resumed(context, backlog)
    summary = _drive_all(context, backlog, lambda: next(left, None) or (backlog.take_task() if board else None))
    return summary.replace(tasks_left=tasks_left(context) or None) if board else summary


def _resumed(context: WorkContext, backlog: Backlog) -> Iterator[TakenRun]:
    for run_id in backlog.unfinished():
        try:
            taken = backlog.take(run_id)
        except Conflict as error:
            context.progress.event(run_id, "skipped", error.message)
            continue
        context.progress.event(run_id, "resumed", f"Carrying on: {taken.run.title}")
        yield taken


def _drive_all(context: WorkContext, backlog: Backlog, take_next: Callable[[], TakenRun | None]) -> Summary:
    results: list[RunResult] = []
    failures: list[bool] = []
    active: dict[Future[tuple[RunResult, Stop]], TakenRun] = {}
    halt: Stop | None = None
    with ThreadPoolExecutor(context.options.parallel) as threads:
        try:
            while True:
                while len(active) < context.options.parallel and not halt:
                    try:
                        if (halt := context.reason_to_stop()) or not (taken := take_next()):
                            break
                    except TeamgraphError as error:
                        halt = Stop("failed", error.message)
                    else:
                        active[threads.submit(_drive, context, backlog, taken)] = taken
                if not active:
                    break
                for future in wait(active, _LOOK_AGAIN_S, FIRST_COMPLETED).done:
                    result, stop = future.result()
                    results.append(result)
                    # Runs that were left stuck would otherwise hold up the board at every start.
                    if active.pop(future).is_new:
                        failures.append(stop.outcome == "failed" or result.blocked)
                    halt = stop if stop.affects_all else halt
                if not halt and keeps_failing(failures):
                    problem = f"{MAX_FAILED_RUNS} runs in a row failed or were blocked, so no further task is taken."
                    halt = Stop("failed", problem)
        except BaseException:
            context.interrupted.set()
            raise
    return Summary.of(results, halt)


def _drive(context: WorkContext, backlog: Backlog, taken: TakenRun) -> tuple[RunResult, Stop]:
    with taken.lock:
        driver = RunDriver(context, backlog, taken.run, taken.record)
        stop = driver.drive()
        if driver.run.landed or driver.run.status == "cancelled":
            taken.record.remove()
    context.progress.event(driver.run.id, stop.outcome, str(stop).partition("\n")[0])
    questions = [each for each in driver.questions.open.values() if is_for_person(each)]
    return RunResult.of(driver.run, stop, questions), stop
