"""Selects the knowledge that hooks inject into a session: at its start, and when it opens a file."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from teamgraph_checks.scope import in_globs
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.check_wording import describe
from teamgraph_contracts.operations.enforcement import AtPaths, KnowledgeBriefing, KnowledgeBriefingRequest, Section
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.paths import nfc
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.knowledge.model.citations import stale_citations
from teamgraph_memory.knowledge.model.escalation import priority
from teamgraph_memory.knowledge.model.records import BUSINESS_RULE, DECISION, Entry, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge
from teamgraph_memory.knowledge.model.scope import KnowledgeScope
from teamgraph_memory.search.results.budget import CHARS_PER_TOKEN
from teamgraph_memory.search.results.hits import age_in_words

_GATES = "CI gates. A change that breaks one cannot merge:"
_REPEATED = "Repeated feedback. Do not miss these:"
_MUST = "The team's must-follow rules:"
_AVOID = "Commands and files to avoid:"
_BREAKING = "Breaking constraints, for reference:"
_DECISIONS = "Decisions, for reference:"
_BUSINESS = "Business rules, for reference:"
_OTHER = "Other rules and constraints, for reference:"
_MIDDLE_HEADINGS = (_MUST, _AVOID, _BREAKING, _DECISIONS, _BUSINESS)
_HEADINGS = (_GATES, _REPEATED, *_MIDDLE_HEADINGS, _OTHER)

_RESERVED_PER_HEADING = 3
"""Each middle heading gets this many entries first, so that many rules cannot crowd out a breaking constraint."""
_MAX_DETAIL_CHARS = 120
_MAX_CHECK_CHARS = 200
_FOOTER_CHARS = 80


async def at_start(
    knowledge: Knowledge, project: Project, graph: CodeGraph, caller: Caller, request: KnowledgeBriefingRequest
) -> KnowledgeBriefing:
    """Return the entries that apply in the project, within the budget."""
    ranked, excluded = knowledge.cached(_ranked_in_scope, KnowledgeScope.of(project)), set(request.exclude)
    return await _render(graph, caller, [entry for entry in ranked if entry.id not in excluded], request.budget)


async def at_paths(
    knowledge: Knowledge, project: Project, graph: CodeGraph, caller: Caller, request: AtPaths
) -> KnowledgeBriefing:
    """Return the rules whose globs match the paths and the entries that name them, within the budget."""
    scope = KnowledgeScope.of(project)
    with_globs, by_path = knowledge.cached(_rules_with_globs, scope), knowledge.cached(_entries_by_path, scope)
    ids = {rule.id for rule in with_globs if any(_selects(rule, path) for path in request.paths)}
    ids.update(entry.id for path in request.paths for entry in by_path.get(nfc(path), ()))
    entries = [knowledge.get(Entry, id) for id in ids.difference(request.exclude)]
    return await _render(graph, caller, _rank(entries, scope), request.budget)


def _selects(rule: Rule, path: str) -> bool:
    """Tell whether a glob of the rule, or failing that of one of its checks, selects a file."""
    if rule.paths:
        return in_globs(path, rule.paths)
    return any(in_globs(path, check.paths) for check in rule.checks if check.paths)


def _ranked_in_scope(knowledge: Knowledge, scope: KnowledgeScope) -> list[Entry]:
    return _rank(scope.select(knowledge.active_entries()), scope)


def _rules_with_globs(knowledge: Knowledge, scope: KnowledgeScope) -> list[Rule]:
    return scope.select(rule for rule in knowledge.active_rules() if rule.paths or rule.checks)


def _entries_by_path(knowledge: Knowledge, scope: KnowledgeScope) -> dict[str, list[Entry]]:
    # A path means a file of the repository where the entry was recorded. A rule's globs override its citations.
    by_path = defaultdict(list)
    for entry in knowledge.active_entries():
        if (entry.project or entry.repo_url) in scope.repos and not (isinstance(entry, Rule) and entry.paths):
            for path in {*entry.files, *(reference.partition("#")[0] for reference in entry.cites)}:
                by_path[nfc(path)].append(entry)
    return by_path


def _rank(entries: Iterable[Entry], scope: KnowledgeScope) -> list[Entry]:
    """Return the entries in the order in which they are given a share of the budget."""
    sections = defaultdict(list)
    newest_first = sorted(entries, key=lambda entry: (entry.time, entry.id), reverse=True)
    for entry in sorted(newest_first, key=lambda entry: _sort_key(entry, scope)):
        sections[_heading(entry)].append(entry)
    return [
        *sections[_GATES],
        *sections[_REPEATED],
        *(entry for heading in _MIDDLE_HEADINGS for entry in sections[heading][:_RESERVED_PER_HEADING]),
        *(entry for heading in _MIDDLE_HEADINGS for entry in sections[heading][_RESERVED_PER_HEADING:]),
        *sections[_OTHER],
    ]


async def _render(graph: CodeGraph, caller: Caller, ranked: Sequence[Entry], budget: int) -> KnowledgeBriefing:
    # A label about changed code only makes a line longer, so it is looked for only where the plain line fits.
    fitting = ranked[: sum(map(len, _fit_lines(ranked, {}, budget).values()))]
    stale = await stale_citations(graph, caller, fitting)
    labels = {id: one_line(f"since then {change}") for id, change in stale.items()}
    lines = _fit_lines(fitting, labels, budget)
    ids = [id for section in lines.values() for id in section]
    sections = [Section(heading=heading, entries=list(by_id.values())) for heading, by_id in lines.items() if by_id]
    if omitted := len(ranked) - len(ids):
        footer = f"({omitted} more left out: ask knowledge_guard or knowledge_query.)"
        sections.append(Section(heading="", entries=[footer]))
    change_labels = [labels[id] for id in ids if id in labels]
    return KnowledgeBriefing(sections=sections, ids=ids, omitted=omitted, change_labels=change_labels or None)


def _fit_lines(ranked: Iterable[Entry], change_labels: Mapping[str, str], budget: int) -> dict[str, dict[str, str]]:
    """Return the lines that fit the budget, by heading and entry id. Gates always fit."""
    room = budget * CHARS_PER_TOKEN - _FOOTER_CHARS
    lines: dict[str, dict[str, str]] = {heading: {} for heading in _HEADINGS}
    for entry in ranked:
        heading, line = _heading(entry), _line(entry, change_labels.get(entry.id, ""))
        room -= len(line) + 1 + (0 if lines[heading] else len(heading) + 1)
        if room < 0 and heading != _GATES:
            break
        lines[heading][entry.id] = line
    return lines


def _sort_key(entry: Entry, scope: KnowledgeScope) -> tuple[object, ...]:
    # A decision or constraint sorts like a `must` rule with a count of 1. This repository's own win a tie.
    return (
        *(priority(entry) if isinstance(entry, Rule) else (True, -1, 0)),
        not _stops_tools(entry),
        not scope.owns(entry),
    )


def _stops_tools(entry: Entry) -> bool:
    """Tell whether a rule forbids a command or an edit, which no opened file would bring to an agent's mind."""
    return isinstance(entry, Rule) and any(check.kind in ("command", "frozen") for check in entry.checks)


def _heading(entry: Entry) -> str:
    if not isinstance(entry, Rule):
        return _DECISIONS if entry.label == DECISION else _BREAKING if entry.severity == "breaking" else _OTHER
    if entry.is_gate or entry.is_repeated:
        return _GATES if entry.is_gate else _REPEATED
    if entry.severity != "must" and _stops_tools(entry):
        return _AVOID
    return _MUST if entry.severity == "must" else _BUSINESS if entry.label == BUSINESS_RULE else _OTHER


def _line(entry: Entry, change_label: str) -> str:
    age = f"age {age_in_words(time.time() - epoch_seconds(entry.time, 0))}" if entry.time else ""
    labels = [entry.id, f"by {entry.asked_by if isinstance(entry, Rule) else entry.author}", age]
    labels += (technology.removesuffix("@unknown") for technology in entry.technologies)
    if isinstance(entry, Rule):
        labels += [
            f"raised {entry.repeat_count} times" if entry.is_repeated else "",
            f"in {' '.join(entry.paths)}" if entry.paths else "",
            f"forbids `{entry.forbid}`" if entry.forbid else "",
            f"requires `{entry.require}`" if entry.require else "",
            *(shortened(describe(check), _MAX_CHECK_CHARS) for check in entry.checks),
        ]
    labels += ["" if entry.confidence == "explicit" else entry.confidence, change_label]
    text = f"{entry.title}: {shortened(entry.detail, _MAX_DETAIL_CHARS)}" if entry.detail else entry.title
    # On one line, so that no entry's text can be mistaken for a heading.
    return one_line(f"- {text} [{', '.join(filter(None, labels))}]")
