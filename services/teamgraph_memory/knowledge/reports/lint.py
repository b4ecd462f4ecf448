"""Finds knowledge that is stale, orphaned, ambiguous, duplicated or contradictory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from teamgraph_contracts.operations import knowledge_reports as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_memory.knowledge.model.records import STALE, Entry, Feedback, HistoryEvent, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, casefolded
from teamgraph_memory.knowledge.model.titles import content_terms, contradicts, title_key, word_overlap

_STALE_DAYS = 90
_MIN_DUPLICATE_OVERLAP = 0.8
_MAX_POSTINGS = 200
"""Entries are not compared for a term that more than this many share."""
_MAX_LISTED = 100
_SEVERITIES = {"contradiction": "error", "stale": "warning", "ambiguous": "warning", "duplicate": "warning"}
_SEVERITY_ORDER = ("error", "warning", "info")


def lint(knowledge: Knowledge, projects: Sequence[Project], stale_citations: Mapping[str, str]) -> api.LintReport:
    issues = list(_issues(knowledge, projects, stale_citations))
    issues.sort(key=lambda issue: _SEVERITY_ORDER.index(issue.severity))
    return api.LintReport(
        issues=issues[:_MAX_LISTED],
        fixed=0,
        healthy=all(issue.severity != "error" for issue in issues),
        left_out=len(issues) - _MAX_LISTED if len(issues) > _MAX_LISTED else None,
    )


def mark_stale(uow: UnitOfWork) -> int:
    """Mark the abandoned entries as stale, and return how many there were."""
    # An agent may call this, and must not be able to end a rule or a breaking constraint.
    stale = [each for each in _abandoned(uow) if each.severity != "breaking" and not isinstance(each, Rule)]
    for entry in stale:
        uow.put(entry.replace(status=STALE, valid_until=now()))
        uow.add_history(entry, "marked stale")
    return len(stale)


def _issues(knowledge: Knowledge, projects: Sequence[Project], changed: Mapping[str, str]) -> Iterator[api.Issue]:
    entries, scopes = knowledge.active_entries(), {project.id: KnowledgeScope.of(project) for project in projects}
    applies_in = {entry.id: {id for id, scope in scopes.items() if scope.covers(entry)} for entry in entries}
    for entry in _abandoned(knowledge):
        yield _issue("stale", entry, f"It dates from {entry.date}, and is tied to no product, technology or file.")
    for entry in entries:
        if entry.id in changed:
            yield _issue("stale", entry, f"Since it was written, {changed[entry.id]}.")
        if entry.confidence == "ambiguous":
            yield _issue("ambiguous", entry, "Its author was unsure. A person can confirm or retire it.")
        if not applies_in[entry.id]:
            yield _issue("orphan", entry, "It holds in no registered repository, so no session is told of it.")
    for feedback in knowledge.all(Feedback):
        if not feedback.rules:
            message = f"No rule was drawn from this feedback. Call knowledge_ingest with amends={feedback.id!r}."
            yield _issue("orphan", feedback, message)
    for earlier, later in _candidate_pairs(entries):
        if applies_in[earlier.id] & applies_in[later.id] or casefolded(earlier.products) & casefolded(later.products):
            if contradicts(earlier.title, later.title):
                yield _issue("contradiction", later, f"It seems to contradict {earlier.id}, {earlier.title!r}.")
            elif earlier.kind == later.kind and _is_duplicate(earlier.title, later.title):
                yield _issue("duplicate", later, f"It seems to repeat {earlier.id}, {earlier.title!r}.")


def _abandoned(knowledge: Knowledge) -> list[Entry]:
    """Return the old entries that are tied to nothing and have no recent history."""
    cutoff = (datetime.now(UTC) - timedelta(days=_STALE_DAYS)).isoformat()
    recent = {event.rule_id for event in knowledge.all(HistoryEvent) if event.time >= cutoff}
    return [
        entry
        for entry in knowledge.active_entries()
        if entry.time
        and entry.time < cutoff
        and not (entry.id in recent or entry.products or entry.technologies or entry.files or entry.cites)
        and not (isinstance(entry, Rule) and (entry.is_global or entry.is_repeated or entry.has_check))
    ]


def _candidate_pairs(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Yield the pairs that have the same title or share a third of the later one's terms, by an inverted index."""
    postings: defaultdict[int, list[int]] = defaultdict(list)
    first_by_title: dict[str, int] = {}
    for position, entry in enumerate(entries):
        terms, same_title = content_terms(entry.title), first_by_title.setdefault(title_key(entry.title), position)
        shared = Counter(other for term in terms if len(postings[term]) <= _MAX_POSTINGS for other in postings[term])
        close = {same_title, *(other for other, count in shared.items() if 3 * count >= len(terms))}
        for other in sorted(close - {position}):
            yield entries[other], entry
        for term in terms:
            postings[term].append(position)


def _is_duplicate(one: str, other: str) -> bool:
    return title_key(one) == title_key(other) or word_overlap(one, other) >= _MIN_DUPLICATE_OVERLAP


def _issue(type: str, record: Entry | Feedback, message: str) -> api.Issue:
    title = record.title if isinstance(record, Entry) else record.feedback[:100]
    fields: dict[str, Any] = {"type": type, "severity": _SEVERITIES.get(type, "info"), "message": message}
    return api.Issue(**fields, nodeId=record.id, nodeTitle=title)
