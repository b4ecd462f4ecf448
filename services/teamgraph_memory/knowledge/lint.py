"""Finds knowledge that is stale, orphaned, ambiguous, duplicated or contradictory."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from teamgraph_contracts.operations import knowledge_reports as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.citing import changed_code
from teamgraph_memory.knowledge.library import Draft, Knowledge, now
from teamgraph_memory.knowledge.reach import Reach, all_projects, folded
from teamgraph_memory.knowledge.records import STALE, Change, Entry, Feedback, Rule
from teamgraph_memory.knowledge.wording import likeness, opposes, subject, title_key
from teamgraph_runtime.routes import Call

_STALE_DAYS = 90
_DUPLICATE_WORDS = 0.8
_COMMON_WORD = 200
"""Entries are not compared for a word that more than this many share."""
_LISTED = 100
_SEVERITIES = {"contradiction": "error", "stale": "warning", "ambiguous": "warning", "duplicate": "warning"}
_ORDER = ("error", "warning", "info")


async def lint(memory: Memory, call: Call, request: api.Lint) -> api.Linted:
    knowledge, projects = await memory.library.read(), await all_projects(memory)
    changed = await changed_code(memory, call.caller, knowledge.entries())
    issues = await asyncio.to_thread(lambda: list(_issues(knowledge, projects, changed)))
    issues.sort(key=lambda issue: _ORDER.index(issue.severity))
    report = api.Linted(
        issues=issues[:_LISTED],
        fixed=0,
        healthy=all(issue.severity != "error" for issue in issues),
        left_out=len(issues[_LISTED:]) or None,
    )

    def fix(draft: Draft) -> api.Linted:
        # An agent may call this, and an agent weakens nothing that binds it.
        stale = [each for each in _forgotten(draft) if each.severity != "breaking" and not isinstance(each, Rule)]
        for entry in stale:
            draft.put(entry.replace(status=STALE, valid_until=now()))
            draft.note(entry, "marked stale")
        return report.replace(fixed=len(stale))

    return await memory.library.write(call, fix) if request.fix else report


def _issues(knowledge: Knowledge, projects: Sequence[Project], changed: Mapping[str, str]) -> Iterator[api.Issue]:
    entries, reaches = knowledge.entries(), list(map(Reach.of, projects))
    homes = {entry.id: {place for place, reach in enumerate(reaches) if reach.covers(entry)} for entry in entries}
    for entry in _forgotten(knowledge):
        yield _issue("stale", entry, f"It dates from {entry.date}, and is tied to no product, technology or file.")
    for entry in entries:
        if entry.id in changed:
            yield _issue("stale", entry, f"Since it was written, {changed[entry.id]}.")
        if entry.confidence == "ambiguous":
            yield _issue("ambiguous", entry, "Its author was unsure. A person can confirm or retire it.")
        if not homes[entry.id]:
            yield _issue("orphan", entry, "It holds in no registered repository, so no session is told of it.")
    for feedback in knowledge.all(Feedback):
        if not feedback.rules:
            message = f"No rule was drawn from this feedback. Call knowledge_ingest with amends={feedback.id!r}."
            yield _issue_at("orphan", feedback.id, feedback.feedback[:100], message)
    for earlier, later in _alike(entries):
        if homes[earlier.id] & homes[later.id] or folded(earlier.products) & folded(later.products):
            if opposes(earlier.title, later.title):
                yield _issue("contradiction", later, f"It seems to contradict {earlier.id}, {earlier.title!r}.")
            elif earlier.kind == later.kind and _says_same(earlier.title, later.title):
                yield _issue("duplicate", later, f"It seems to repeat {earlier.id}, {earlier.title!r}.")


def _forgotten(knowledge: Knowledge) -> list[Entry]:
    """Old, tied to nothing, and with nothing recent in its history."""
    limit = (datetime.now(UTC) - timedelta(days=_STALE_DAYS)).isoformat()
    recent = {change.rule_id for change in knowledge.all(Change) if change.time >= limit}
    return [
        entry
        for entry in knowledge.entries()
        if "" < entry.time < limit
        and not (entry.id in recent or entry.products or entry.technologies or entry.files or entry.cites)
        and not (isinstance(entry, Rule) and (entry.is_global or entry.is_repeated or entry.has_check))
    ]


def _alike(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Pairs that have the same title or share a good part of their words, without trying every pair."""
    having: defaultdict[int, list[int]] = defaultdict(list)
    first_titled: dict[str, int] = {}
    for place, entry in enumerate(entries):
        terms, namesake = subject(entry.title), first_titled.setdefault(title_key(entry.title), place)
        shared = Counter(other for term in terms if len(having[term]) <= _COMMON_WORD for other in having[term])
        close = {namesake, *(other for other, count in shared.items() if 3 * count >= len(terms))}
        for other in sorted(close - {place}):
            yield entries[other], entry
        for term in terms:
            having[term].append(place)


def _says_same(one: str, other: str) -> bool:
    return title_key(one) == title_key(other) or likeness(one, other) >= _DUPLICATE_WORDS


def _issue(type: str, entry: Entry, message: str) -> api.Issue:
    return _issue_at(type, entry.id, entry.title, message)


def _issue_at(type: str, id: str, title: str, message: str) -> api.Issue:
    fields: dict[str, Any] = {"type": type, "severity": _SEVERITIES.get(type, "info"), "message": message}
    return api.Issue(**fields, nodeId=id, nodeTitle=title)
