"""Stores a run's evidence, and says which commands still lack it."""

from collections.abc import Iterable

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow import course
from teamgraph_broker.workflow.records import EVIDENCE, WARNINGS, RunRecord, Warnings
from teamgraph_contracts.evidence import GATE, Evidence, describe
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.excerpts import one_line, shortened

_MAX_KEPT = 60
_PASSED_TAIL_CHARACTERS = 500
_WARNING_CHARACTERS = 300


def store(tx: Transaction, run: RunRecord, reported: Iterable[Evidence]) -> None:
    for evidence in reported:
        tail = evidence.tail[-_PASSED_TAIL_CHARACTERS:] if evidence.outcome == "passed" else evidence.tail
        tx.append(EVIDENCE.of(run.id), evidence.replace(tail=tail), max_length=_MAX_KEPT)
    kept = {evidence.content for evidence in tx.all(EVIDENCE.of(run.id))}
    for content in set(tx.keys(WARNINGS.of(run.id))) - kept:
        tx.delete(WARNINGS.of(run.id), content)


def drop_hook_refusals(tx: Transaction, run: RunRecord, policy: Policy) -> None:
    """Forget that git's hooks refused this content, which they have now let through. The history still says so."""
    table = EVIDENCE.of(run.id)
    for id, each in zip(tx.ids(table), tx.all(table), strict=True):
        if each.content == run.content and each.outcome != "passed" and each.command not in (*policy.commands, GATE):
            tx.delete(table, id)


def store_warnings(tx: Transaction, run: RunRecord, content: str, warnings: list[str]) -> None:
    if warnings:
        lines = [shortened(one_line(warning), _WARNING_CHARACTERS) for warning in warnings]
        tx.put(WARNINGS.of(run.id), content, Warnings(lines=lines))


def current(tx: Transaction, run: RunRecord) -> list[Evidence]:
    """Return the latest evidence of each command on the run's content."""
    stored = tx.all(EVIDENCE.of(run.id))
    return list({evidence.command: evidence for evidence in stored if evidence.content == run.content}.values())


def current_warnings(tx: Transaction, run: RunRecord) -> list[str]:
    warnings = tx.get(WARNINGS.of(run.id), run.content or "")
    return warnings.lines if warnings else []


def needed_to_complete(run: RunRecord) -> list[str]:
    """Return the commands that must pass before the current step does."""
    return [*run.step.runs, *_gate_before(run, course.next_position(run))]


def needed_to_ask(run: RunRecord) -> list[str]:
    """Return the commands that must pass before the current step is asked for.

    The step before it has run them already, unless the run came back here because a file changed. Where an agent
    makes the commit, the commit step's own commands are among them, since afterwards they would come too late.
    """
    gate = _gate_before(run, run.position)
    if not gate or run.position == 0:
        return []
    previous = run.steps[run.position - 1]
    own = run.step.runs if run.step.commits and not run.branch else []
    return [*(previous.runs if course.is_working(previous) else []), *own, *gate]


def missing(tx: Transaction, run: RunRecord, commands: Iterable[str], policy: Policy) -> list[str]:
    """Return the commands that have not passed on the run's content, with the lines that the policy has for them.

    A command that a person has since taken out of the policy is not waited for.
    """
    passed = {each.command for each in current(tx, run) if each.outcome == "passed" and is_up_to_date(each, policy)}
    return [name for name in dict.fromkeys(commands) if name not in passed and name in (*policy.commands, GATE)]


def is_up_to_date(evidence: Evidence, policy: Policy) -> bool:
    return evidence.command == GATE or evidence.line == policy.commands.get(evidence.command)


def describe_failure(evidence: Evidence) -> str:
    tail = evidence.tail.strip("\r\n")
    if not tail.strip():
        return f"{describe(evidence)}, with no output."
    heading = "The reason" if evidence.outcome == "not_started" else "The end of its output"
    return f"{describe(evidence)}. {heading}:\n{tail}"


def _gate_before(run: RunRecord, position: int) -> list[str]:
    if not run.verifies or not run.changed:
        return []
    if position == len(run.steps):
        return [GATE] if run.branch or run.steps[-1].commits else []
    return [GATE] if run.steps[position].commits or course.is_review(run, position) else []
