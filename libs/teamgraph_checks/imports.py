"""The `import` check: a new import leads to a forbidden package or path, however it is spelt."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from teamgraph_checks import examples
from teamgraph_checks.breaches import Hit
from teamgraph_checks.change import Change
from teamgraph_checks.occurrences import Occurrence
from teamgraph_checks.scope import Scope, validate_globs
from teamgraph_checks.syntax.import_statements import Imported
from teamgraph_checks.syntax.import_targets import SYNTAXES, Importer
from teamgraph_checks.syntax.languages import COMPONENTS, Language, language_named, languages_with, named_extensions
from teamgraph_checks.syntax.manifests import Manifests
from teamgraph_checks.syntax.modules import ModuleGlob, module_globs, telling_word
from teamgraph_checks.syntax.sources import Search, Source, Sources, new_hits
from teamgraph_checks.syntax.trees import parse, words_of
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.parsed import EVERYTHING
from teamgraph_core.errors import Invalid

_LANGUAGES = (*map(language_named, SYNTAXES), COMPONENTS)
_SUFFIXES = frozenset(suffix for language in _LANGUAGES for suffix in language.suffixes)
_NOT_A_NAME = re.compile(r"""["'()|^;]|\\\.|\.[+?]|^(?:import|from|use|using|require)\s|\s\Z|\A\s|,\s""")
_COMMONEST = tuple(map(language_named, ("python", "typescript", "go", "java", "rust")))


def find(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    finder = _Finder(module_globs(check.forbidden), scope)
    yield from new_hits(Search(_LANGUAGES, finder.candidates, finder.may_match, finder.occurrences, _problem), scope)
    for path, cause in finder.failures.items():
        yield Hit("unchecked", f"Where this file's imports lead could not be checked, because {cause}.", path)


def validate(place: str, check: RuleCheck, paths: Sequence[str]) -> None:
    for entry in check.forbidden:
        if _NOT_A_NAME.search(re.sub(r"\{.*\}|/\([\w-]+\)", "", entry)) or entry.startswith(".."):
            raise Invalid(
                f"{place}.forbid: {entry!r} is neither a package nor a path glob. Give each by itself, without code or "
                "a regex around it, as in `requests`, `os.path`, `@acme/db` or `src/db/**`."
            )
        if not any(map(str.isalnum, entry)):
            raise Invalid(f"{place}.forbid: {entry!r} names no package or path.")
    validate_globs(f"{place}.forbid", [entry.replace("\\", "/") for entry in check.forbidden])
    if (extensions := named_extensions(paths)) and _SUFFIXES.isdisjoint(extensions):
        raise Invalid(
            f"{place}: `paths` select only {', '.join(extensions)} files, and imports are read in "
            f"{', '.join(SYNTAXES)}. Use a check of kind line."
        )


def example(check: RuleCheck, paths: Sequence[str], text: str) -> Change:
    """Return the text as a file under the globs, in the language that reads it best."""
    named = [language for language in languages_with(named_extensions(paths)) if language in _LANGUAGES]

    def misfit(language: Language) -> tuple[bool, int]:
        root = parse(text, language.name)
        has_imports = any(each.is_statement for each in SYNTAXES[language.name].read(root))
        return not has_imports, len(root.find_all(kind="ERROR"))

    name = f"example{min(named or (*_COMMONEST, *_LANGUAGES), key=misfit).suffixes[0]}"
    return examples.new_file(posixpath.join(posixpath.dirname(examples.sample_path(paths)), name), text)


def _problem(entry: str) -> str:
    return f"This imports `{entry}`."


class _Finder:
    """Finds the imports that lead to what one check forbids."""

    def __init__(self, globs: list[ModuleGlob], scope: Scope) -> None:
        self._globs = globs
        self._scope = scope
        self._manifests = scope.cached("manifests", lambda: Manifests(scope.change.read_file))
        self._folders = tuple(dict.fromkeys(folder for glob in globs for folder in glob.folders))
        self._own_words = {word for glob in globs for word in glob.words}
        self._words: dict[tuple[str, str], set[str]] = {}
        self.failures: dict[str, str] = {}
        """Why a file could not be checked, by its path."""

    def candidates(self, sources: Sources) -> list[Source]:
        return sources.with_any({word for source in sources.samples for word in self._telling_words(source)})

    def may_match(self, source: Source) -> bool:
        if not self._telling_words(source).isdisjoint(source.tree.words):
            return True
        keywords = SYNTAXES[source.language.name].keywords.split()
        return self._is_near(source) and (source.is_whole or not source.tree.words.isdisjoint(keywords))

    def occurrences(self, source: Source) -> list[Occurrence]:
        """Return each forbidden import. A name that code gives in full counts once, if no statement imports it."""
        stated: dict[tuple[int, str], Occurrence] = {}
        implied: dict[str, Occurrence] = {}
        words, is_near = self._telling_words(source), self._is_near(source)
        for imported in self._imports(source):
            if not (is_near or any(word in imported.module or word in imported.member for word in words)):
                continue
            try:
                entry, target = self._forbidding(imported, source)
            except Invalid as error:
                self.failures[source.file.path] = error.message
                continue
            if entry and imported.is_statement:
                stated.setdefault((imported.line, entry), Occurrence(source.file, imported.line, entry, target))
            elif entry:
                implied.setdefault(entry, Occurrence(source.file, imported.line, entry, entry))
        entries = {entry for _, entry in stated}
        return [*stated.values(), *(each for entry, each in implied.items() if entry not in entries)]

    def _is_near(self, source: Source) -> bool:
        """Return whether an import may lead there without a telling word, as from the forbidden folder itself."""
        return not self._telling_words(source).isdisjoint(["", *words_of(source.path)])

    def _telling_words(self, source: Source) -> set[str]:
        """Return words of which a file, or its path, must hold one if it imports something forbidden."""
        other_names = SYNTAXES[source.language.name].other_names
        if other_names is None:
            return self._own_words
        key = source.language.name, posixpath.dirname(source.path)
        if key not in self._words:
            importer = Importer(source.path, self._manifests, self._folders)
            try:
                self._words[key] = {*self._own_words, *map(telling_word, other_names(importer, self._own_words))}
            except Invalid:
                # Whether the malformed manifest matters shows when an import is resolved.
                self._words[key] = {""}
        return self._words[key]

    def _imports(self, source: Source) -> Iterator[Imported]:
        read = SYNTAXES[source.language.name].read
        imports = self._scope.cached(("imports", source.tree), lambda: list(read(source.tree.root)))
        for imported in imports:
            yield imported._replace(member="") if imported.member == EVERYTHING else imported
            if imported.member == EVERYTHING:
                # `import java.util.*` imports `java.util.Date` for code that says `Date`.
                used = (word for word in self._own_words if word.isidentifier() and _has_name(source, word))
                yield from (imported._replace(member=word) for word in used)

    def _forbidding(self, imported: Imported, source: Source) -> tuple[str, str]:
        """Return the entry that forbids an import, or an empty string, and what its module is however it is spelt."""
        name = f"{imported.module}/{imported.member}".rstrip("/")
        syntax, importer = SYNTAXES[source.language.name], Importer(source.path, self._manifests, self._folders)
        target = syntax.resolve(name, importer, syntax)
        paths = syntax.files(target, importer)
        deciding = next((glob for glob in reversed(self._globs) if glob.matches(target, paths, syntax.is_dotted)), None)
        if deciding is None or deciding.is_exception:
            return "", ""
        # A package's own files import each other, whoever else may not.
        own = syntax.resolve(".", importer, syntax)
        if target.stems and deciding.is_one_package and deciding.matches(own, [source.path], syntax.is_dotted):
            return "", ""
        module = syntax.resolve(imported.module, importer, syntax)
        return deciding.entry, next(iter([*module.stems, *module.names]), imported.module)


def _has_name(source: Source, name: str) -> bool:
    nodes = source.tree.root.find_all(regex=f"^{name}$")
    return any(node.kind().endswith("identifier") and not node.prev() for node in nodes)
