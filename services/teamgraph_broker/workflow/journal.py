"""Writes the journal entry of a finished run. Where Teamgraph verifies, evidence takes the place of a claim."""

import re

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail.inboxes import WORKFLOW
from teamgraph_broker.outbox.delivery import enqueue
from teamgraph_broker.workflow import approvals, course, evidence
from teamgraph_broker.workflow.records import EVENTS, RunRecord
from teamgraph_contracts.evidence import GATE, describe_in_full
from teamgraph_contracts.operations.notes import MEMORY_SAVE, MemorySave
from teamgraph_contracts.operations.workflow import RunEvent

_CHECKS = r"(?:tests?|specs?|suites?|checks?|lint(?:ers?|ing)?|gates?|CI|builds?|pytest|ruff|mypy|eslint|tsc|clippy)"
_LINKS = rf"(?:{_CHECKS}|all|both|are|is|was|were|still|now|again|have|has|do|does|run|runs|ran|and|locally|\d+)"
# "Tests pass the token to ..." has an object, and so says what the tests do and not how they ended.
_RESULT = r"(?:pass(?:es|ed|ing)?(?!\ (?:the|an?|its?|their)\b)|green|clean|ok|succeed(?:s|ed)?)"
_CLAIM = re.compile(
    rf"""\b(?:
        {_CHECKS}:?(?:\ {_LINKS})*\ {_RESULT}
      | \d+\ (?:passed|passing|failed|failing|failures?|skipped|errors?|warnings?)(?!\ (?!in\b|on\b|and\b|with\b)\w)
      | all\ (?:\d+\ )?(?:pass|passed|passing|green)
      | pass(?:es|ed|ing)?\ (?:all\ |the\ |\d+\ )*{_CHECKS}
      | no\ (?:test\ |lint\ )?failures
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_BRACKETED = re.compile(r" ?\([^()]*\)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_CLAUSE_START = re.compile(r"(?=[,;] | [-\N{EN DASH}\N{EM DASH}] )")
_ADDRESSES = re.compile(r"\s*Addresses:", re.IGNORECASE)


def outbox_key(id: int) -> str:
    return f"run-{id}"


def write(tx: Transaction, run: RunRecord) -> None:
    events = tx.all(EVENTS.of(run.id))
    committed = f" as commit {run.commit[:12]}" if run.commit else ""
    on_branch = f" on {run.branch}" if run.branch else ""
    paragraphs = [f"Run {run.id} finished{committed}{on_branch}: {run.title}"]
    if run.verifies:
        paragraphs += [summary(tx, run), _evidence_paragraph(tx, run)]
    else:
        paragraphs.append(events[-1].note or "")
    paragraphs.append(f"Steps: {'; '.join(filter(None, map(_describe_step, events)))}.")
    if run.changed:
        paragraphs.append(f"Changed: {approvals.format_paths(run.changed)}.")
    entry = MemorySave(text="\n\n".join(filter(None, paragraphs)), tags=["workflow"], journal=True)
    enqueue(tx, outbox_key(run.id), MEMORY_SAVE, entry)


def summary(tx: Transaction, run: RunRecord) -> str:
    """Return the note on the last step, or the implementer's if the last step is a verdict, without its claims."""
    last = run.steps[-1]
    step = run.steps[course.implementation(run, len(run.steps))] if last.on_reject else last
    events = [each for each in tx.all(EVENTS.of(run.id)) if each.step == step.name and each.what in ("done", "claimed")]
    return without_claims(events[-1].note or "") if events else ""


def without_claims(note: str) -> str:
    """Return a note without the clauses that say how tests or linters ended."""
    lines = []
    for line in note.splitlines():
        if _ADDRESSES.match(line) or not _CLAIM.search(line):
            lines.append(line)
            continue
        unbracketed = _BRACKETED.sub(lambda found: "" if _CLAIM.search(found[0]) else found[0], line)
        if kept := " ".join(filter(None, map(_sentence_without_claims, _SENTENCE_END.split(unbracketed)))):
            lines.append(kept)
    return "\n".join(lines).strip()


def _sentence_without_claims(sentence: str) -> str:
    first, *rest = map(_clause_without_claim, _CLAUSE_START.split(sentence))
    kept = first + "".join(rest)
    if not first:
        kept = re.sub(r"^\W+(?:and |but )?", "", kept)
        kept = kept[:1].upper() + kept[1:]
    return f"{kept}." if kept and sentence.endswith(".") and not kept.endswith(".") else kept


def _clause_without_claim(clause: str) -> str:
    """Return what a clause says before an "and" that leads to a claim, or all of it if it claims nothing."""
    claim = _CLAIM.search(clause)
    if claim is None:
        return clause
    before = clause[: claim.start()].rpartition(" and ")[0]
    return before if re.search(r"\w", before) else ""


def _evidence_paragraph(tx: Transaction, run: RunRecord) -> str:
    found = evidence.current(tx, run)
    results = "; ".join(map(describe_in_full, found))
    lines = [f"Evidence, from Teamgraph's own run on this content: {results}."] if found else []
    if all(each.command == GATE for each in found):
        lines.append("Teamgraph ran no tests on this content.")
    if warnings := evidence.current_warnings(tx, run):
        lines.append(f"Pointed out: {approvals.format_paths(warnings)}")
    return "\n".join(lines)


def _describe_step(event: RunEvent) -> str:
    if event.what in ("failed", "skipped", "reopened"):
        return f"{event.step} {event.what}"
    if event.actor == WORKFLOW or event.what in ("claimed", "assigned", "pull_request"):
        return ""
    standing_in = f" in place of {' and '.join(event.stands_in_for)}" if event.stands_in_for else ""
    return f"{event.step} {event.what} by {event.actor}{standing_in}"
