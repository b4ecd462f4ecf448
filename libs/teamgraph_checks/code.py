"""The `code` check: new code matches an ast-grep pattern or rule."""

import re
from collections.abc import Iterator, Sequence

from teamgraph_checks import examples
from teamgraph_checks.breaches import Hit
from teamgraph_checks.change import Change
from teamgraph_checks.occurrences import Occurrence
from teamgraph_checks.scope import Scope
from teamgraph_checks.syntax.languages import Language, language_named, languages_with, named_extensions
from teamgraph_checks.syntax.matchers import compile_matchers, entry_text, is_rule
from teamgraph_checks.syntax.sources import Search, Source, new_hits
from teamgraph_checks.syntax.trees import first_line, parse, signature, texts_of
from teamgraph_contracts.checks import RuleCheck
from teamgraph_core.errors import Invalid
from teamgraph_core.excerpts import one_line, shortened

_MAX_SHOWN_CHARS = 120
_STRING = re.compile(r"""(["'`]).*?\1""")
_LOWERCASE_VARIABLE = re.compile(r"(?<![\w$])\$+[a-z]\w*(?![\w.(])")
_ELLIPSIS = re.compile(r"[(,{:]\s*\.\.\.\s*(?:[),}]|$)")
_LANGUAGES_WITH_DOLLARS = ("bash", "php")


def find(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    # An example is tried without the globs that name its language, as a file with that language's extension.
    languages = _languages(check, scope.check_paths or scope.rule_paths or [file.path for file in scope.files])
    for entry in check.forbid:
        yield from new_hits(_search(entry_text(entry), languages, scope), scope)


def validate(place: str, check: RuleCheck, paths: Sequence[str]) -> None:
    try:
        languages = _languages(check, paths)
    except Invalid as error:
        raise Invalid(f"{place}.language: {error.message}.") from None
    if not languages:
        raise Invalid(f"{place}.language: required, unless each of `paths` ends in an extension such as `*.py`.")
    if (extensions := named_extensions(paths)) and set(languages).isdisjoint(languages_with(extensions)):
        raise Invalid(
            f"{place}.language: `paths` select only {', '.join(extensions)} files, "
            f"and those of {languages[0].name} end in {', '.join(languages[0].suffixes)}."
        )
    for index, text in enumerate(map(entry_text, check.forbid)):
        where = f"{place}.forbid.{index}" if len(check.forbid) > 1 else f"{place}.forbid"
        try:
            for language in languages:
                if not (check.bad or is_rule(text)):
                    _refuse_foreign_wildcards(text, language)
                compile_matchers(text, language)
        except Invalid as error:
            raise Invalid(f"{where}: {error.message}") from None


def example(check: RuleCheck, paths: Sequence[str], text: str) -> Change:
    """Return the text as a file in the grammar that reads it best: TypeScript has one for JSX and one for casts."""
    suffixes = {
        language.grammar(f"x{each}"): each for language in _languages(check, paths) for each in language.suffixes[::-1]
    }
    grammar = min(suffixes, key=lambda each: len(parse(text, each).find_all(kind="ERROR")))
    return examples.new_file(f"example{suffixes[grammar]}", text)


def _languages(check: RuleCheck, paths: Sequence[str]) -> tuple[Language, ...]:
    if check.language:
        return (language_named(check.language),)
    return tuple(languages_with(named_extensions(paths)))


def _refuse_foreign_wildcards(pattern: str, language: Language) -> None:
    """Refuse the wildcards of other tools, which are plain code here and so would all but never match."""
    code = _STRING.sub("", pattern)
    variable = _LOWERCASE_VARIABLE.search(code) if language.name not in _LANGUAGES_WITH_DOLLARS else None
    if variable or _ELLIPSIS.search(code):
        written, meant = (variable[0], variable[0].upper()) if variable else ("...", "$$$")
        raise Invalid(
            f"`{written}` is no wildcard here. Write `{meant}`, or give a `bad` example if you mean it as it stands."
        )


def _search(text: str, languages: tuple[Language, ...], scope: Scope) -> Search:
    matchers = {grammar: each for language in languages for grammar, each in compile_matchers(text, language).items()}

    def may_match(source: Source) -> bool:
        if (matcher := matchers.get(source.tree.grammar)) is None:
            return False
        return matcher.may_match(source.tree.words) if source.is_whole else matcher.may_be_part(source.tree.words)

    def occurrences(source: Source) -> list[Occurrence]:
        tree, matcher = source.tree, matchers[source.tree.grammar]
        if kinds := matcher.kinds:
            # Rules share the texts of a file's calls, say, and a look at those is far quicker than a walk of its tree.
            texts = scope.cached(("texts", tree, kinds), lambda: texts_of(tree.root, kinds))
            if not matcher.may_be_among(texts):
                return []
        nodes = matcher.find(tree.root)
        return [Occurrence(source.file, first_line(node), text, signature(node)) for node in nodes]

    words = [word for matcher in matchers.values() for word in matcher.rarest_words]
    return Search(languages, lambda sources: sources.with_any(words), may_match, occurrences, _problem)


def _problem(text: str) -> str:
    shown = shortened(one_line(text), _MAX_SHOWN_CHARS)
    return f"This code matches the rule `{shown}`." if is_rule(text) else f"This code matches `{shown}`."
