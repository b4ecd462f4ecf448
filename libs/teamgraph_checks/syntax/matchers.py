"""Turns an entry of a `code` check's `forbid` into something that ast-grep can run, or says what is wrong with it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from teamgraph_checks.syntax.languages import Language
from teamgraph_checks.syntax.patterns import Reading, literal_words, readings, selected_text
from teamgraph_checks.syntax.trees import parse
from teamgraph_contracts.models import suggest
from teamgraph_core.errors import Invalid
from teamgraph_core.excerpts import one_line

if TYPE_CHECKING:
    from ast_grep_py import Config, SgNode

_RELATIONS = ("inside", "has", "precedes", "follows")
_RULE_KEYS = ("pattern", "kind", "regex", "nthChild", "range", "all", "any", "not", "matches", *_RELATIONS)
_RELATION_KEYS = (*_RULE_KEYS, "stopBy", "field")
_FILE_KEYS = ("rule", "constraints", "utils")
_REPORTING_KEYS = ("id", "language", "message", "severity", "note", "fix", "url", "metadata", "labels", "transform")
"""What a rule file of ast-grep may say about a match, without changing what matches."""
_RULE_TEXT = re.compile(rf"""\A[\s{{]*["']?(?:{"|".join(_RULE_KEYS + _FILE_KEYS)})["']?\s*:|^rule:|"rule"\s*:""", re.M)
_ONE_WORD_REGEX = re.compile(r"(?:\^|\\b)(\w+)(?:\$|\\b)")


@dataclass(frozen=True)
class Matcher:
    config: Mapping[str, Any]
    words: list[frozenset[str]]
    """Text that holds a match has one word of each set."""
    kinds: frozenset[str] = frozenset()
    """If it has any, a match is a node of one of these kinds whose own text has the words."""

    @property
    def rarest_words(self) -> frozenset[str]:
        """Return words of which text that holds a match has one. The empty one stands for any text."""
        return _rarest(self.words) if self.words else frozenset([""])

    def may_match(self, words: frozenset[str]) -> bool:
        return not any(map(words.isdisjoint, self.words))

    def may_be_among(self, texts: Iterable[str]) -> bool:
        """Return whether one of the texts of a file's nodes of `kinds` could be a match."""
        for alternatives in self.words:
            texts = {text for text in texts for word in alternatives if word in text}
        return bool(texts)

    def may_be_part(self, words: frozenset[str]) -> bool:
        """Return whether some lines of a file, which have these words, could be a part of a match."""
        return not self.words or not all(map(words.isdisjoint, self.words))

    def find(self, root: "SgNode") -> list["SgNode"]:
        return root.find_all(cast("Config", self.config))


class _Compiled(NamedTuple):
    rule: dict[str, Any]
    kinds: frozenset[str] | None
    """The kinds of node that it can match, or None if it does not limit them."""
    words: list[frozenset[str]]


_NOTHING = _Compiled({"any": []}, frozenset(), [])


def entry_text(entry: str | Mapping[str, Any]) -> str:
    if isinstance(entry, str):
        return entry.removeprefix("\N{BYTE ORDER MARK}")
    return json.dumps(entry, default=str, ensure_ascii=False)


def is_rule(text: str) -> bool:
    """Return whether the text is a rule in YAML or JSON, and so no pattern."""
    return bool(_RULE_TEXT.search(text))


@lru_cache(maxsize=2000)
def compile_matchers(text: str, language: Language) -> dict[str, Matcher]:
    """Return a matcher for each of the language's grammars in which the pattern or rule can match.

    Raises Invalid if it is malformed, or would match nothing or everything.
    """
    config = _read_config(_load(text) if is_rule(text) else {"pattern": text})
    matchers = {grammar: _Compiler(config, language, grammar).matcher() for grammar in language.grammars}
    if not any(matchers.values()):
        raise Invalid("this rule can match nothing, since no node is of all the kinds that it asks for.")
    return {grammar: matcher for grammar, matcher in matchers.items() if matcher}


def _load(text: str) -> Any:
    import yaml  # Late, because most entries are patterns.

    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        # A few aliases can stand for a rule of any size.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise Invalid("this rule holds a YAML alias. Quote a text that starts with `*`, or share through `utils`.")
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = getattr(error, "problem", None) or error
        raise Invalid(f"this rule is not YAML or JSON ({cause}). Quote a pattern that holds `: ` or `#`.") from None


def _read_config(given: Any) -> dict[str, Any]:
    """Return `rule`, `constraints` and `utils`, whether or not the rule's own keys stand under `rule`."""
    given = {key: value for key, value in _mapping(given, "a rule").items() if key not in _REPORTING_KEYS}
    shared = {key: _mapping(given.pop(key, {}), f"`{key}`") for key in ("constraints", "utils")}
    if "rule" in given:
        _require_keys(given, _FILE_KEYS)
    return {"rule": given.get("rule", given), **shared}


class _Compiler:
    """Rewrites a rule for one grammar. What only the language's other grammar has, such as JSX, matches nothing."""

    def __init__(self, config: Mapping[str, Any], language: Language, grammar: str) -> None:
        self._config = config
        self._language = language
        self._grammar = grammar
        self._utils: dict[str, _Compiled | None] = {}

    def matcher(self) -> Matcher | None:
        compiled = self._rule(self._config["rule"])
        if compiled.kinds is None:
            raise Invalid(
                "this would match any node, comments and strings too. Give a `pattern` with some code in it or a "
                "`kind`, or use a check of kind line for a regex."
            )
        if not compiled.kinds:
            return None
        config = {
            "rule": compiled.rule,
            "constraints": {name: self._rule(rule).rule for name, rule in self._config["constraints"].items()},
            "utils": {name: self._util(name).rule for name in self._config["utils"]},
        }
        if problem := _problem(config, self._grammar):
            raise Invalid(f"ast-grep refuses this rule: {problem}")
        # Only a pattern is sure to have its words within the node that it matches.
        is_pattern = self._config["rule"].keys() == {"pattern"}
        return Matcher(config, compiled.words, compiled.kinds if is_pattern else frozenset())

    def _rule(self, given: Any, keys: tuple[str, ...] = _RULE_KEYS) -> _Compiled:
        rule = dict(_mapping(given, "a rule"))
        # ast-grep ignores a misspelt key in a relation.
        _require_keys(rule, keys)
        parts = [self._pattern(rule.pop("pattern"))] if "pattern" in rule else []
        if "kind" in rule:
            parts.append(self._kind(rule.pop("kind")))
        parts += (self._rule(each) for each in _items(rule.pop("all", []), "all"))
        if "any" in rule:
            parts.append(_either([self._rule(each) for each in _items(rule.pop("any"), "any")]))
        if "matches" in rule:
            name = str(rule.pop("matches"))
            parts.append(self._util(name)._replace(rule={"matches": name}))
        if parts:
            rule["all"] = [part.rule for part in parts]
        words = [alternatives for part in parts for alternatives in part.words]
        if plain := _ONE_WORD_REGEX.fullmatch(str(rule.get("regex", ""))):
            words.append(frozenset([plain[1]]))
        for relation in rule.keys() & _RELATIONS:
            related = self._rule(rule[relation], _RELATION_KEYS)
            rule[relation] = related.rule
            words += related.words
        for holder, key in ((rule, "not"), (rule, "stopBy"), (rule.get("nthChild"), "ofRule")):
            if isinstance(holder, dict) and isinstance(holder.get(key), dict):
                holder[key] = self._rule(holder[key]).rule
        limits = [part.kinds for part in parts if part.kinds is not None]
        return _Compiled(rule, frozenset.intersection(*limits) if limits else None, words)

    def _pattern(self, given: Any) -> _Compiled:
        options = dict(given) if isinstance(given, dict) else {"context": given}
        _require_keys(options, ("context", "selector", "strictness"))
        text = options.get("context")
        if not isinstance(text, str):
            raise Invalid("a `pattern` is a text, or has a `context` that is one. Put it in quotes.")
        by_grammar = {grammar: self._readings(text, options, grammar) for grammar in self._language.grammars}
        if not any(by_grammar.values()):
            raise Invalid(
                f"{text!r} is not one whole piece of {self._language.name} code"
                + (f" that holds a node of kind {options['selector']}." if "selector" in options else ".")
                + " Write it as code, with `$NAME` for any one node and `$$$` for any number of them."
            )
        if "selector" in options:
            text = selected_text(text, str(options["selector"]), self._language, self._grammar) or ""
        words = [] if options.get("strictness") == "signature" else sorted(literal_words(text))
        branches = []
        for pattern, kind in by_grammar[self._grammar]:
            if "comment" in kind:
                raise Invalid(f"{text!r} is a comment, and comments do not match. Use a check of kind line.")
            rule = {"pattern": options | pattern if isinstance(pattern, dict) else pattern}
            branches.append(_Compiled(rule, frozenset([kind]) if kind else None, []))
        return _either(branches)._replace(words=[frozenset([word]) for word in words])

    def _readings(self, text: str, options: dict[str, Any], grammar: str) -> list[Reading]:
        if "selector" not in options:
            return readings(text, self._language, grammar)
        selector = str(options["selector"])
        return [Reading(options, selector)] if selected_text(text, selector, self._language, grammar) else []

    def _kind(self, kind: Any) -> _Compiled:
        rule = {"kind": kind}
        problems = {grammar: _problem({"rule": rule}, grammar) for grammar in self._language.grammars}
        if all(problems.values()):
            raise Invalid(f"{self._language.name} has no node of kind {kind!r}. Its tree-sitter grammar names them.")
        # A kind may be a list of selectors such as `call > identifier`, each of which ends in the kind that it matches.
        kinds = re.findall(r"(\w+)\s*(?::[\w-]+\s*)*(?:,|$)", re.sub(r"\(.*\)", "", kind))
        return _NOTHING if problems[self._grammar] else _Compiled(rule, frozenset(kinds) or None, [])

    def _util(self, name: str) -> _Compiled:
        if name not in self._config["utils"]:
            raise Invalid(f"`utils` has no rule {name!r}.")
        if name not in self._utils:
            self._utils[name] = None
            self._utils[name] = self._rule(self._config["utils"][name])
        # ast-grep would overflow its stack on some of these, and take the process with it.
        if (compiled := self._utils[name]) is None:
            raise Invalid(f"the rule {name!r} of `utils` refers to itself. Use `stopBy: end` to reach any depth.")
        return compiled


def _either(branches: list[_Compiled]) -> _Compiled:
    limits = [branch.kinds for branch in branches if branch.kinds is not None]
    kinds = frozenset[str]().union(*limits) if len(limits) == len(branches) else None
    rarest = [_rarest(branch.words) for branch in branches if branch.words]
    words = [frozenset[str]().union(*rarest)] if branches and len(rarest) == len(branches) else []
    return _Compiled({"any": [branch.rule for branch in branches]}, kinds, words)


def _rarest(sets: list[frozenset[str]]) -> frozenset[str]:
    return max(sets, key=lambda words: min(map(len, words)))


def _problem(config: Mapping[str, Any], grammar: str) -> str:
    """Return why ast-grep refuses a rule, or an empty string."""
    try:
        Matcher(config, []).find(parse("x", grammar))
    except Exception as error:  # It raises a bare Exception for a value of the wrong type.
        causes = str(error).partition("Stack backtrace")[0].rpartition("Caused by:")[2]
        return one_line(re.split(r"(?m)^\s*\d+: ", causes)[-1])
    return ""


def _mapping(given: Any, what: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise Invalid(f"{what} must have keys and values, as in `{{pattern: print($$$)}}`, but is {given!r:.80}.")
    return given


def _items(given: Any, key: str) -> list[Any]:
    if not isinstance(given, list):
        raise Invalid(f"`{key}` takes a list of rules.")
    return given


def _require_keys(given: Mapping[str, Any], keys: tuple[str, ...]) -> None:
    for key in given.keys() - keys:
        raise Invalid(f"an ast-grep rule has no key {key!r} here.{suggest(str(key), keys)} Accepted: {', '.join(keys)}")
