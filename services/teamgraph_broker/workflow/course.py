"""What a run's steps mean for its course: which one writes the code, which are reviews, and which comes next."""

from teamgraph_broker.workflow.records import RunRecord
from teamgraph_contracts.policy.workflow import CODE, Step

_IMPLEMENTATION = "implementation"


def is_working(step: Step) -> bool:
    """Return whether a step makes something, as opposed to a verdict or the commit."""
    return not step.on_reject and not step.commits


def implementation(run: RunRecord, before: int) -> int:
    """Return the position of the step that wrote the code, among those before a position."""
    known = _known_implementation(run)
    if known is not None and known < before:
        return known
    return max((position for position, step in enumerate(run.steps[:before]) if is_working(step)), default=0)


def is_review(run: RunRecord, position: int) -> bool:
    """Return whether a step is a verdict on the change, and not on a plan for it."""
    step, known = run.steps[position], _known_implementation(run)
    return bool(step.on_reject) and (bool(step.binds) or (known is not None and known < position))


def with_review_bound(run: RunRecord) -> RunRecord:
    """Widen what the current step binds, so that a branch never gets content that changed after its review."""
    step, later = run.step, run.steps[run.position + 1 :]
    if not run.branch:
        return run
    is_final_verdict = step.on_reject and not any(map(is_working, later))
    if is_final_verdict or (later and later[0].commits):
        step = step.replace(binds=["**"])
    elif is_review(run, run.position) and not step.binds:
        step = step.replace(binds=CODE)
    return run.replace(steps=[*run.steps[: run.position], step, *later])


def step_to_skip(run: RunRecord) -> Step | None:
    """Return the next step if all that it does is answer a rejection of the current one, which nobody gave."""
    if not run.verifies or run.rejected or run.repeat is not None or run.position + 1 == len(run.steps):
        return None
    following = run.steps[run.position + 1]
    has_own_work = following.writes_file or following.runs or not is_working(following)
    return following if run.step.on_reject == following.name and not has_own_work else None


def next_position(run: RunRecord) -> int:
    """Return where the run goes if the current step passes. After the last step, that is the number of steps."""
    if run.repeat is not None:
        return run.repeat
    return run.position + (2 if step_to_skip(run) else 1)


def _known_implementation(run: RunRecord) -> int | None:
    working = [step.name for step in run.steps if is_working(step)]
    name = _IMPLEMENTATION if _IMPLEMENTATION in working else run.code_step
    return run.index(name) if name else None
