"""What a session is told unasked: at its start, and when it opens a file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from teamgraph_contracts.operations.enforcement import AtPaths, Briefing, BriefingCall, Section
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.paths import nfc
from teamgraph_memory.context import Memory
from teamgraph_memory.index.rows import seconds
from teamgraph_memory.knowledge.checks import selects
from teamgraph_memory.knowledge.citing import changed_code
from teamgraph_memory.knowledge.escalation import weight
from teamgraph_memory.knowledge.library import Knowledge
from teamgraph_memory.knowledge.reach import Reach, reach_of
from teamgraph_memory.knowledge.records import BUSINESS_RULE, DECISION, Entry, Rule
from teamgraph_memory.search.budget import CHARS_PER_TOKEN
from teamgraph_memory.search.hits import age_in_words
from teamgraph_runtime.routes import Call

_GATES = "Repeated feedback that is now a CI gate. A change that breaks one cannot merge:"
_REPEATED = "Repeated feedback. Do not miss these:"
_MUST = "The team's must-follow rules:"
_BREAKING = "Breaking constraints, for reference:"
_DECISIONS = "Decisions, for reference:"
_BUSINESS = "Business rules, for reference:"
_OTHER = "Other rules and constraints, for reference:"
_HEADINGS = (_GATES, _REPEATED, _MUST, _BREAKING, _DECISIONS, _BUSINESS, _OTHER)

_FIRST_OF_EACH = 3
"""So that a hundred rules do not crowd out the one breaking constraint."""
_DETAIL_CHARS = 120
_ROOM_FOR_COUNT = 80


async def at_start(memory: Memory, call: Call, request: BriefingCall) -> Briefing:
    reach = await reach_of(memory, call.caller)
    queue, had = (await memory.library.read()).derived(_start_queue, reach), set(request.exclude)
    return await _briefing(memory, call, [entry for entry in queue if entry.id not in had], request.budget)


async def at_paths(memory: Memory, call: Call, request: AtPaths) -> Briefing:
    reach, knowledge = await reach_of(memory, call.caller), await memory.library.read()
    with_globs, naming = knowledge.derived(_with_globs, reach), knowledge.derived(_by_named_path, reach)
    tied = [
        *(rule for rule in with_globs if any(selects(rule, path) for path in request.paths)),
        *(entry for path in request.paths for entry in naming.get(nfc(path), ())),
    ]
    new = [knowledge.get(Entry, id) for id in {entry.id for entry in tied}.difference(request.exclude)]
    return await _briefing(memory, call, _queue(new, reach), request.budget)


def _start_queue(knowledge: Knowledge, reach: Reach) -> list[Entry]:
    return _queue(reach.select(knowledge.entries()), reach)


def _with_globs(knowledge: Knowledge, reach: Reach) -> list[Rule]:
    return reach.select(rule for rule in knowledge.rules() if rule.paths)


def _by_named_path(knowledge: Knowledge, reach: Reach) -> dict[str, list[Entry]]:
    """A path means a file of the repository where the entry was recorded. A rule's globs overrule what it names."""
    naming = defaultdict(list)
    for entry in knowledge.entries():
        if (entry.project or entry.repo_url) in reach.repos and not (isinstance(entry, Rule) and entry.paths):
            for path in {*entry.files, *(reference.partition("#")[0] for reference in entry.cites)}:
                naming[nfc(path)].append(entry)
    return naming


def _queue(entries: Iterable[Entry], reach: Reach) -> list[Entry]:
    """In the order in which they get room."""
    sections: dict[str, list[Entry]] = {heading: [] for heading in _HEADINGS}
    newest_first = sorted(entries, key=lambda entry: (entry.time, entry.id), reverse=True)
    for entry in sorted(newest_first, key=lambda entry: _precedence(entry, reach)):
        sections[_heading(entry)].append(entry)
    return [
        *sections[_GATES],
        *sections[_REPEATED],
        *(entry for heading in _HEADINGS[2:-1] for entry in sections[heading][:_FIRST_OF_EACH]),
        *(entry for heading in _HEADINGS[2:-1] for entry in sections[heading][_FIRST_OF_EACH:]),
        *sections[_OTHER],
    ]


async def _briefing(memory: Memory, call: Call, queue: Sequence[Entry], budget: int) -> Briefing:
    # A word about changed code only makes a line longer, so it is looked for only where the plain line fits.
    fitting = queue[: sum(map(len, _lines(queue, {}, budget).values()))]
    changes = await changed_code(memory, call.caller, fitting)
    labels = {id: one_line(f"since then {change}") for id, change in changes.items()}
    lines = _lines(fitting, labels, budget)
    ids = [id for section in lines.values() for id in section]
    shown = [Section(heading=heading, entries=list(section.values())) for heading, section in lines.items() if section]
    if omitted := len(queue) - len(ids):
        shown.append(
            Section(heading="", entries=[f"({omitted} more left out: ask knowledge_guard or knowledge_query.)"])
        )
    change_labels = [labels[id] for id in ids if id in labels]
    return Briefing(sections=shown, ids=ids, omitted=omitted, change_labels=change_labels or None)


def _lines(queue: Iterable[Entry], changed: Mapping[str, str], budget: int) -> dict[str, dict[str, str]]:
    """By heading and id, for as much of the queue as fits."""
    room = budget * CHARS_PER_TOKEN - _ROOM_FOR_COUNT
    lines: dict[str, dict[str, str]] = {heading: {} for heading in _HEADINGS}
    for entry in queue:
        heading, line = _heading(entry), _line(entry, changed.get(entry.id))
        room -= len(line) + 1 + (0 if lines[heading] else len(heading) + 1)
        if room < 0 and heading != _GATES:
            break
        lines[heading][entry.id] = line
    return lines


def _precedence(entry: Entry, reach: Reach) -> tuple[object, ...]:
    """Among equals, what belongs to this repository comes before what holds everywhere."""
    return *(weight(entry) if isinstance(entry, Rule) else (True, -1, 0)), not reach.is_home_of(entry)


def _heading(entry: Entry) -> str:
    if not isinstance(entry, Rule):
        return _DECISIONS if entry.label == DECISION else _BREAKING if entry.severity == "breaking" else _OTHER
    if entry.is_gate or entry.is_repeated:
        return _GATES if entry.is_gate else _REPEATED
    return _MUST if entry.severity == "must" else _BUSINESS if entry.label == BUSINESS_RULE else _OTHER


def _line(entry: Entry, changed: str | None) -> str:
    age = entry.time and f"age {age_in_words(datetime.now(UTC).timestamp() - seconds(entry.time, 0))}"
    labels = [entry.id, f"by {entry.asked_by if isinstance(entry, Rule) else entry.author}", age]
    labels += (technology.removesuffix("@unknown") for technology in entry.technologies)
    if isinstance(entry, Rule):
        labels += [
            f"raised {entry.repeat_count} times" if entry.is_repeated else "",
            f"in {' '.join(entry.paths)}" if entry.paths else "",
            entry.forbid and f"forbids `{entry.forbid}`",
            entry.require and f"requires `{entry.require}`",
        ]
    labels += ["" if entry.confidence == "explicit" else entry.confidence, changed or ""]
    said = f"{entry.title}: {shortened(entry.detail, _DETAIL_CHARS)}" if entry.detail else entry.title
    # On one line, so that nobody's text can pass for a heading.
    return one_line(f"- {said} [{', '.join(filter(None, labels))}]")
