"""Searches the old and the new version of each covered file, and keeps the matches that are new."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from teamgraph_checks.breaches import Hit, text_unknown
from teamgraph_checks.change import FileChange
from teamgraph_checks.occurrences import Occurrence, new_occurrences, normalized
from teamgraph_checks.scope import Scope
from teamgraph_checks.syntax.languages import COMPONENTS, Language, extension, is_script_of
from teamgraph_checks.syntax.trees import parse, words_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SCRIPT = re.compile(r"""<script\b(?:"[^"]*"|'[^']*'|[^'">])*>(.*?)(?:</script>|\Z)""", re.DOTALL)


@dataclass(frozen=True)
class Tree:
    """A text that is parsed when its root is first needed."""

    text: str
    grammar: str

    @cached_property
    def root(self) -> "SgNode":
        return parse(self.text, self.grammar)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.text)


class Source(NamedTuple):
    """One version of a file."""

    file: FileChange
    path: str
    language: Language
    tree: Tree
    is_whole: bool
    """If not, its text has only the lines that the diff adds or removes."""


class Sources:
    """One version of each covered file, indexed by its words so that a check need not look at every one."""

    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self.fragments = [source for source in sources if not source.is_whole]
        self.samples = list({(source.language, posixpath.dirname(source.path)): source for source in sources}.values())
        """One source for each language and folder."""
        self._by_word: defaultdict[str, set[int]] = defaultdict(set)
        for index, source in enumerate(sources):
            for word in source.tree.words | words_of(source.path):
                self._by_word[word].add(index)

    def with_any(self, words: Iterable[str]) -> list[Source]:
        """Return the sources whose text or path has one of these words. All have the empty one."""
        words = set(words)
        if "" in words:
            return self._sources
        return [
            self._sources[index] for index in sorted({each for word in words for each in self._by_word.get(word, ())})
        ]


class Search(NamedTuple):
    languages: tuple[Language, ...]
    candidates: Callable[[Sources], Iterable[Source]]
    """Leaves out most sources that cannot match, without looking at each."""
    may_match: Callable[[Source], bool]
    """Says cheaply whether a source is worth parsing, or whether the rest of its file could complete a match."""
    occurrences: Callable[[Source], Iterable[Occurrence]]
    problem: Callable[[str], str]
    """Words a breach, given its occurrence's key."""


def new_hits(search: Search, scope: Scope) -> Iterator[Hit]:
    sources = _sources(scope, search.languages, is_old=False)
    for source in sources.fragments:
        if _is_newly_covered(source) or (source.tree.text.strip() and search.may_match(source)):
            yield text_unknown(source.path)
    after: list[Occurrence] = []
    for source in search.candidates(sources):
        if source.is_whole and search.may_match(source) and (found := list(search.occurrences(source))):
            if source.file.old_text() is None:
                yield text_unknown(source.path)
            else:
                after += found
    if after:
        # Even a fragment shows what was moved out of its file.
        old = filter(search.may_match, search.candidates(_sources(scope, search.languages, is_old=True)))
        before = (each for source in old for each in search.occurrences(source))
        for each in new_occurrences(before, after):
            yield Hit("forbidden", search.problem(each.key), each.file.path, each.line, normalized(each.text))


def _is_newly_covered(source: Source) -> bool:
    """Return whether a file was moved under the check, so that the lines which the diff leaves out are new too."""
    file = source.file
    is_converted = extension(file.old_path) not in (extension(file.path), *source.language.suffixes)
    return bool(file.old_path) and (file.status == "added" or is_converted)


def _sources(scope: Scope, languages: tuple[Language, ...], *, is_old: bool) -> Sources:
    def read() -> Sources:
        files = (file for file in scope.files if file.status != ("added" if is_old else "deleted"))
        return Sources([source for file in files if (source := _source(file, scope, languages, is_old))])

    return scope.cached(("sources", scope.rule_paths, scope.check_paths, languages, is_old), read)


def _source(file: FileChange, scope: Scope, languages: tuple[Language, ...], is_old: bool) -> Source | None:
    path = file.old_path if is_old and file.old_path else file.path
    read = file.old_text if is_old else file.new_text
    suffix = extension(path)
    fitting = (each for each in languages if (suffix in each.suffixes if suffix else is_script_of(each, read() or "")))
    if (language := next(fitting, None)) is None:
        return None
    if (text := read()) is None:
        tree = Tree(_fragment(file.removed if is_old else file.added), language.grammar(path))
    else:
        tree = Tree(_with_line_feeds(_scripts(text) if language is COMPONENTS else text), language.grammar(path))
    return Source(file, path, language, scope.cached(tree, lambda: tree), is_whole=text is not None)


def _fragment(lines: Iterable[tuple[int, str]]) -> str:
    return "".join(f"{text}\n" for _, text in lines)


def _scripts(markup: str) -> str:
    """Return the scripts of a component, each on the lines on which it stands."""
    parts, end = [], 0
    for script in _SCRIPT.finditer(markup):
        parts += ["\n" * markup.count("\n", end, script.start(1)), script[1], ";"]
        end = script.end(1)
    return "".join(parts)


def _with_line_feeds(text: str) -> str:
    text = text.removeprefix("\N{BYTE ORDER MARK}")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
