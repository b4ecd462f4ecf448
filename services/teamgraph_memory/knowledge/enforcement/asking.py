"""The `ask` check: the experts' model reads the diff of the covered files."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from teamgraph_checks import examples
from teamgraph_checks.breaches import Hit, breach, text_unknown
from teamgraph_checks.change import Change, FileChange
from teamgraph_checks.occurrences import Occurrence, is_reformatted, new_occurrences, normalized
from teamgraph_checks.scope import Scope, covers
from teamgraph_checks.verdict import is_waived
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.operations.enforcement import Breach, EnforcedRule
from teamgraph_contracts.operations.experts import MAX_REVIEW_CHARS, REVIEW_CHANGE, DiffLine, Review, ReviewChange
from teamgraph_core.errors import DeadlineExceeded, Invalid, TeamgraphError, TooLarge
from teamgraph_runtime.bus import Bus

_GATE_WAIT_S = 45
_PROOF_WAIT_S = 15
"""Each leaves its operation time to reply. The experts finish a late answer, and keep it for the next try."""
_CONCURRENCY = 8


class Answers(NamedTuple):
    breaches: list[Breach]
    asked: list[str]
    """The ids of the rules all of whose questions were answered."""


class _Question(NamedTuple):
    rule: EnforcedRule
    check: RuleCheck
    files: list[FileChange]
    unread: list[str]


async def ask_model(
    bus: Bus,
    project_id: str,
    rules: Sequence[EnforcedRule],
    change: Change,
    *,
    branch: str = "",
    unread: Sequence[str] = (),
) -> Answers:
    """Put the question of each `ask` check that covers the change. A failure gives a breach of kind `unchecked`."""
    questions = await asyncio.to_thread(lambda: list(_questions(rules, change, branch, unread)))
    reviewer = _Reviewer(bus, project_id, _GATE_WAIT_S)
    try:
        if not questions or not await reviewer.has_model():
            return Answers([], [])
        answers = await asyncio.gather(*(_answer(reviewer, question) for question in questions))
    except TeamgraphError as error:
        answers = [[_failure(error)] for _ in questions]
    breaches = [
        breach(question.rule, "ask", hit, advisory=not question.check.blocks)
        for question, hits in zip(questions, answers, strict=True)
        for hit in hits
    ]
    unanswered = {each.rule_id for each in breaches if each.kind == "unchecked"}
    return Answers(list(dict.fromkeys(breaches)), sorted({question.rule.id for question in questions} - unanswered))


async def prove_examples(bus: Bus, project_id: str, place: str, title: str, checks: Sequence[RuleCheck]) -> str:
    """Raise Invalid if the model misjudges an example of an `ask` check. Return a notice if they were not tried."""
    given = list(_examples(f"{place}." if place else "", checks))
    reviewer = _Reviewer(bus, project_id, _PROOF_WAIT_S)
    untried = f"The examples of the `ask` check of {title!r} were not tried."
    try:
        if not given:
            return ""
        if not await reviewer.has_model():
            return f"{untried} No model is configured (TEAMGRAPH_EXPERT_MODEL), so a gate asks for the trailer instead."
    except TeamgraphError as error:
        return f"{untried} {error.message}"
    rule = EnforcedRule(id="example", title=title, gate=False)
    questions = (_Question(rule, each.check, each.files, []) for each in given)
    answers = await asyncio.gather(*(_answer(reviewer, question) for question in questions))
    failures = [hit.problem for hits in answers for hit in hits if hit.kind == "unchecked"]
    for example, hits in zip(given, answers, strict=True):
        if example.is_bad and not hits:
            raise Invalid(f"{example.place}: the model lets this example pass, and should catch it.")
        if not example.is_bad and hits and hits[0].kind != "unchecked":
            raise Invalid(f"{example.place}: the model catches this example, and should let it pass. {hits[0].problem}")
    return f"{untried} {failures[0]}" if failures else ""


class _Example(NamedTuple):
    place: str
    check: RuleCheck
    files: list[FileChange]
    is_bad: bool


def _examples(prefix: str, checks: Sequence[RuleCheck]) -> Iterator[_Example]:
    for index, check in enumerate(checks):
        for key, given in (("bad", check.bad), ("good", check.good)) if check.kind == "ask" else ():
            place = f"{prefix}checks.{index}.{key}"
            texts = {place: given} if isinstance(given, str) else {f"{place}.{n}": each for n, each in enumerate(given)}
            for where, text in texts.items():
                if text:
                    change = examples.new_file(examples.sample_path(check.paths), text)
                    yield _Example(where, check, list(change.files), key == "bad")


class _Reviewer:
    """Calls the experts, a few questions at a time and all within one deadline."""

    def __init__(self, bus: Bus, project_id: str, wait_s: float) -> None:
        self._bus = bus
        self._caller = Caller.service("memory", project_id)
        self._wait_s = wait_s
        self._deadline = asyncio.get_running_loop().time() + wait_s
        self._slots = asyncio.Semaphore(_CONCURRENCY)

    async def has_model(self) -> bool:
        return (await self.review(ReviewChange())).model is not None

    async def review(self, request: ReviewChange) -> Review:
        try:
            async with asyncio.timeout_at(self._deadline), self._slots:
                return await self._bus.call(REVIEW_CHANGE, request, self._caller)
        except TimeoutError:
            raise DeadlineExceeded(f"It took over {self._wait_s:g} s. A late answer is kept, so try again.") from None


def _questions(
    rules: Sequence[EnforcedRule], change: Change, branch: str, unread: Sequence[str]
) -> Iterator[_Question]:
    asking = [(rule, check) for rule in rules for check in rule.checks if check.kind == "ask"]
    for rule, check in asking:
        files = [file for file in Scope.of(change, rule, check).files if not is_waived(rule, file.path, branch=branch)]
        unsent = [path for path in unread if covers(rule, path, check) and not is_waived(rule, path, branch=branch)]
        # The diff of a file that was moved under the rule leaves out the lines that it had.
        unsent += (file.path for file in files if file.status == "added" and file.old_path and file.new_text() is None)
        if files or unsent:
            yield _Question(rule, check, files, unsent)


async def _answer(reviewer: _Reviewer, question: _Question) -> list[Hit]:
    hits = list(map(text_unknown, question.unread))
    try:
        lines = await asyncio.to_thread(_diff_lines, question.files)
        request = ReviewChange(rule=question.rule.title, question=question.check.question, lines=lines)
        review = await reviewer.review(request)
    except TeamgraphError as error:
        return [*hits, _failure(error)]
    for comment in review.comments:
        line = lines[comment.index]
        problem = f"{review.model} finds a breach in this line. {comment.reason}".strip()
        hits.append(Hit("forbidden", problem, line.path, line.number, normalized(line.text)))
    return hits


def _failure(error: TeamgraphError) -> Hit:
    return Hit("unchecked", f"The model did not answer. {error.message}")


def _diff_lines(files: Sequence[FileChange]) -> list[DiffLine]:
    """Return the diff of the files that gain a new line. Raises TooLarge, since a part could hide a breach."""
    written = [file for file in files if not is_reformatted(file)]
    removed = (Occurrence(file, number, normalized(text), "") for file in written for number, text in file.removed)
    added = (Occurrence(file, number, normalized(text), "") for file in written for number, text in file.added)
    new = {(each.file.path, each.line) for each in new_occurrences(removed, added) if each.key}
    gaining = {path for path, _ in new}
    shown = [file for file in written if file.path in gaining]
    size = sum(len(text) + 2 for file in shown for _, text in (*file.added, *file.removed, *file.context))
    if size > MAX_REVIEW_CHARS:
        raise TooLarge(
            f"The diff of the covered files has {size:,} characters, and it is given at most {MAX_REVIEW_CHARS:,}. "
            "Split the change, or narrow the rule's `paths`."
        )
    return [line for file in shown for line in _in_order(file, new)]


def _in_order(file: FileChange, new: set[tuple[str, int]]) -> list[DiffLine]:
    """Interleave a file's lines as its diff has them, by how many unchanged lines stand above each."""
    path = file.path
    rows = [
        ((number - above, 0), DiffLine(path=path, sign="-", number=number, text=text))
        for above, (number, text) in enumerate(file.removed)
    ]
    added = {number for number, _ in file.added}
    above = 0
    for number, text in sorted([*file.added, *file.context]):
        if number in added:
            line = DiffLine(path=path, sign="+", number=number, text=text, is_new=(path, number) in new)
            rows.append(((number - above, 1), line))
            above += 1
        else:
            rows.append(((number - above, 2), DiffLine(path=path, sign=" ", number=number, text=text)))
    return [line for _, line in sorted(rows, key=lambda row: row[0])]
