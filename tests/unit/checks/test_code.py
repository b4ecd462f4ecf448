import subprocess
import sys
from dataclasses import replace

import pytest

from teamgraph_checks.change import Change, FileChange
from teamgraph_checks.diffs import file_change
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.proof import validate_rule
from teamgraph_checks.syntax import sources
from teamgraph_checks.syntax.languages import LANGUAGES
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_core.errors import Invalid


def rule(forbid, language="python", paths=(), **keys):
    check = RuleCheck.parse({"kind": "code", "forbid": forbid, "language": language, **keys})
    validate_rule("rules.x", paths, "", "", [check])
    return EnforcedRule(id="r", title="A rule", gate=True, paths=list(paths), checks=[check])


def found(rule, *files):
    return [(each.kind, each.path, each.line) for each in evaluate([rule], Change("merge", files))]


def lines(rule, path, text):
    return [line for _, _, line in found(rule, file_change(path, "", text))]


def moved(old_path, path, text):
    return FileChange(path, "renamed", old_path, new_text=lambda: text, old_text=lambda: text)


CALLS = {
    "c": "void f() {\n int a = drop(1); // drop(2)\n}",
    "cpp": "void f() {\n int a = drop(1); // drop(2)\n}",
    "csharp": "class A { void F() {\n var a = drop(1); // drop(2)\n} }",
    "dart": "void f() {\n drop(1); // drop(2)\n}",
    "elixir": "def f do\n drop(1) # drop(2)\nend",
    "go": "package a\nfunc f() { a := drop(1) } // drop(2)\n",
    "hcl": "a = 1\nb = drop(1) # drop(2)\n",
    "java": "class A { void f() {\n int a = drop(1); // drop(2)\n} }",
    "javascript": "'drop(3)'\nlet a = drop(1) // drop(2)\n",
    "kotlin": "fun f() {\n val a = drop(1) // drop(2)\n}",
    "lua": "a = 'drop(3)'\nb = drop(1) -- drop(2)\n",
    "php": "<?php\n$a = drop(1); // drop(2)\n",
    "python": "'''drop(3)'''\na = drop(1)  # drop(2)\n",
    "ruby": "a = 'drop(3)'\nb = drop(1) # drop(2)\n",
    "rust": "fn f() {\n let a = drop(1); // drop(2)\n}",
    "scala": "object A {\n val a = drop(1) // drop(2)\n}",
    "solidity": "contract A { function f() public {\n drop(1); // drop(2)\n} }",
    "swift": "func f() {\n let a = drop(1) // drop(2)\n}",
    "typescript": "`drop(3)`\nlet a = drop(1) // drop(2)\n",
    "zig": "fn f() void {\n const a = drop(1); // drop(2)\n}",
}
OTHERS = {
    "bash": ("drop $A", "echo 'drop a'\ndrop b # drop c\n"),
    "css": ("color: $A", "/* color: red */\na { color: red; }"),
    "haskell": ("drop $A", "-- drop 2\nf = drop 1\n"),
    "html": ("<b>$$$</b>", "<!-- <b>a</b> -->\n<b>a</b>"),
    "json": ('"drop": "$A"', '{"a": "drop",\n"drop": "1"}'),
    "markdown": ("# Drop", "Drop\n# Drop\n"),
    "nix": ("drop $A", "# drop 2\n{ a = drop 1; }"),
    "yaml": ("drop: $A", "# drop: 2\ndrop: 1\n"),
}


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)
def test_every_language_matches_code_and_no_comment_or_string(language):
    pattern, text = OTHERS.get(language.name) or ("drop($$$)", CALLS[language.name])
    assert lines(rule(pattern, language.name), f"a{language.suffixes[0]}", text) == [2]


@pytest.mark.parametrize(
    ("language", "pattern", "path", "bad", "good"),
    [
        ("golang", "time.Sleep($$$)", "a.go", "func f() { time.Sleep(1) }", "func f() { clock.Sleep(1) }"),
        ("go", "interface{}", "a.go", "func f(a interface{}) {}", "func f(a any) {}"),
        ("go", "func init() { $$$ }", "a.go", "func init() { a() }", "func start() { a() }"),
        ("ts", "any", "a.ts", "let a: Array<any>", "let many = Promise.any(a) // any"),
        ("TypeScript", "$X: any", "a.ts", "function f(a: any) {}", "function f(a: string) {}"),
        ("typescript", "$X: any", "a.ts", "const a: any = 1", "const a = 'a: any'"),
        ("typescript", "$X: any", "a.tsx", "interface A { a: any }", "interface A { a: Company }"),
        ("typescript", ": any", "a.ts", "function f(): any {}", "function f(): void {}"),
        ("typescript", "$X as any", "a.tsx", "<a b={c as any} />", "<a>c as any</a>"),
        ("typescript", "<any>$X", "a.ts", "let a = <any>b", "let a = <B>b"),
        ("typescript", "style={$X}", "a.tsx", "<a style={{}} />", "<a title={style} />"),
        ("js", "catch ($E) {}", "a.mjs", "try { a() } catch (e) {}", "try { a() } finally {}"),
        ("js", 'require("fs")', "a.cjs", "require('fs')", "require('fs-extra')"),
        ("js", "debugger", "a.js", "debugger;", "let a = 'debugger'"),
        ("py", "except Exception: $$$", "a.py", "try: a\nexcept Exception:\n b\n c", "try: a\nexcept OSError: b"),
        ("python", "except:", "a.py", "try: a\nexcept:\n b", "try: a\nexcept OSError: b"),
        ("python", "def setUp($$$):", "a.py", "def setUp(self):\n a", "def set_up(self):\n a"),
        ("python", "shell=True", "a.py", "run(a, shell=True)", "run(a, shell=False)"),
        ("python", "@skip", "a.py", "@skip\ndef f(): pass", "skip = 1"),
        ("python", "print($$$)", "bin/tool", "#!/usr/bin/env python3\nprint(1)", "#!/bin/sh\nprint(1)"),
        ("rust", "$X.unwrap()", "a.rs", "fn f() { a.unwrap(); }", "fn f() { a.unwrap_or(1); }"),
        ("rust", "#[allow($$$)]", "a.rs", "#[allow(x)]\nfn f() {}", "#[expect(x)]\nfn f() {}"),
        ("java", "class $A { $$$ }", "A.java", "class A { int a; }", "interface A {}"),
        ("c++", "goto $L", "a.h", "void f() { goto end; }", "void f() { go(end); }"),
    ],
)
def test_a_pattern_means_what_its_author_would_expect(language, pattern, path, bad, good):
    checked = rule(pattern, language)
    assert (len(lines(checked, path, bad + "\n")), lines(checked, path, good + "\n")) == (1, [])


@pytest.mark.parametrize(
    "forbid",
    [
        {"pattern": "log($A)", "constraints": {"A": {"kind": "string"}}},
        {"rule": {"pattern": "log($A)"}, "constraints": {"A": {"kind": "string"}}},
        {"rule": {"matches": "call"}, "utils": {"call": {"pattern": "log('$$$')"}}},
        {"pattern": {"context": "x = log('a')", "selector": "call"}},
        '{"kind": "call", "has": {"kind": "string", "stopBy": "end"}}',
        "kind: call\nhas: {kind: string, stopBy: end}",
        "id: a\nlanguage: python\nmessage: No\nrule:\n  pattern: log($A)\nconstraints:\n  A: {kind: string}",
        "\ufeffkind: call\r\nhas: {kind: string, stopBy: end}\r\n",
        '["never()", {"kind": "argument_list > string"}]',
    ],
)
def test_a_rule_may_be_an_object_or_its_text(forbid):
    assert lines(rule(forbid), "a.py", "log(1)\nlog('a')\n") == [2]


def test_a_rule_may_name_what_only_one_of_a_languages_grammars_has():
    checked = rule({"any": [{"kind": "jsx_element"}, {"pattern": "<any>$X"}, {"pattern": "eval($A)"}]}, "typescript")
    assert lines(checked, "a.ts", "let a = <any>b\neval(a)") == [1, 2]
    assert lines(checked, "a.tsx", "let a = <b>c</b>\neval(a)") == [1, 2]
    rule("<b>$$$</b>", "typescript", bad="let a = <b>c</b>", good="let a = <B>c")


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"forbid": "a()", "language": "pyton"}, r"language: 'pyton' .* Did you mean 'python'\? Accepted: bash, c,"),
        ({"forbid": "a()", "language": ""}, "language: required"),
        ({"forbid": "a()", "language": "", "paths": ["src", "*.py"]}, "language: required"),
        ({"forbid": "a()", "paths": ["src/**/*.ts"]}, r"language: `paths` select only \.ts files"),
        ({"forbid": "print("}, r"forbid: 'print\(' is not one whole piece of python code"),
        ({"forbid": ["a()", r"os\.path"]}, r"forbid\.1: .* not one whole piece"),
        ({"forbid": "a()\nb()"}, "forbid: .* not one whole piece"),
        ({"forbid": "a()\nb()", "language": "go"}, "forbid: .* not one whole piece"),
        ({"forbid": "a(); b();", "language": "java"}, "forbid: .* not one whole piece"),
        ({"forbid": "f(a", "language": "c"}, "forbid: .* not one whole piece"),
        ({"forbid": " "}, "forbid: .* not one whole piece"),
        ({"forbid": "print(...)"}, r"forbid: `\.\.\.` is no wildcard here. Write `\$\$\$`"),
        ({"forbid": "log($message)", "language": "js"}, r"forbid: `\$message` is no wildcard here. Write `\$MESSAGE`"),
        ({"forbid": "# TODO"}, "forbid: .* is a comment"),
        ({"forbid": "$A"}, "forbid: this would match any node"),
        ({"forbid": {"regex": "print"}}, "forbid: this would match any node"),
        ({"forbid": {"kind": "calls"}}, "forbid: python has no node of kind 'calls'"),
        ({"forbid": {"kind": 3}}, "forbid: python has no node of kind 3"),
        ({"forbid": {"kind": "string", "pattern": "a()"}}, "forbid: this rule can match nothing"),
        ({"forbid": {"any": []}}, "forbid: this rule can match nothing"),
        ({"forbid": {"kind": "call", "has": {"kind": "string", "stopby": "end"}}}, "forbid: .* Did you mean 'stopBy'"),
        ({"forbid": {"kind": "call", "regex": "("}}, "forbid: ast-grep refuses this rule: .*unclosed group$"),
        ({"forbid": {"pattern": "a($A)", "constraints": {"B": {"kind": "call"}}}}, "forbid: .*Undefined meta var `B`"),
        ({"forbid": {"pattern": {"context": "a()", "selector": "string"}}}, "forbid: .* holds a node of kind string"),
        ({"forbid": {"rule": {"kind": "call"}, "files": ["a"]}}, "forbid: an ast-grep rule has no key 'files'"),
        ({"forbid": "pattern: a: b"}, "forbid: this rule is not YAML"),
        ({"forbid": "rule: &a {not: *a}"}, "forbid: this rule holds a YAML alias"),
        ({"forbid": {"matches": "a", "utils": {"a": {"has": {"matches": "a"}}}}}, "forbid: .* refers to itself"),
        ({"forbid": "print($A)", "bad": "print(1, 2)"}, "bad: the check lets this example pass"),
    ],
)
def test_a_check_that_cannot_work_is_refused_by_its_place_and_quietly(keys, error, capfd):
    with pytest.raises(Invalid, match=rf"^rules\.x\.checks\.0\.{error}"):
        rule(**keys)
    assert capfd.readouterr().err == ""


def test_an_example_shows_that_an_ellipsis_is_meant():
    assert lines(rule("Field(...)", bad="a = Field(...)"), "a.py", "Field(1)\nField(...)") == [2]


def test_a_check_covers_its_languages_files_which_paths_may_imply():
    files = [file_change(path, "", "eval(a)\n") for path in ("a.js", "a.ts", "a.tsx", "a.py", "a.md")]
    assert [path for _, path, _ in found(rule("eval($A)", "typescript"), *files)] == ["a.ts", "a.tsx"]
    assert [path for _, path, _ in found(rule("eval($A)", "", ["*.{js,ts}"]), *files)] == ["a.js", "a.ts"]
    rule("eval($A)", "", ["*.{js,ts}"], bad="eval(a)", good="// eval(a)")


OLD = "def f(a):\n    print('total', a)\n    return a\n"


@pytest.mark.parametrize(
    "new",
    [
        "def f(a):\n    if a:\n        print('total', a)\n    return a\n",
        'def f(a):\n    print(\n        "total",  # For the log.\n        a,\n    )\n    return a\n',
        "def f(b):\n    print('total', b)\n    return b\n",
        "\ufeff" + OLD.replace("\n", "\r\n"),
        OLD.replace("\n", "\r"),
    ],
)
def test_reformatting_or_editing_a_match_adds_none(new):
    assert found(rule("print($$$)"), file_change("a.py", OLD, new)) == []


def test_a_copy_is_new_and_is_reported_on_its_own_line():
    new = "def g(a):\n    print('total', a)\n\n" + OLD
    assert found(rule("print($$$)"), file_change("a.py", OLD, new)) == [("forbidden", "a.py", 2)]


def test_a_match_stays_old_and_keeps_its_id_when_it_moves_and_its_body_is_rewritten():
    checked = rule({"kind": "class_definition", "has": {"field": "name", "regex": "^Test"}})
    old, new = "class TestCart:\n    a = 1\n", "import b\n\nclass TestCart:\n    def other(self): return b\n"
    assert found(checked, file_change("a.py", old, ""), file_change("b.py", "", new)) == []
    ids = {evaluate([checked], Change("merge", [file_change("a.py", "", text)]))[0].id for text in (old, new)}
    assert len(ids) == 1


def test_code_is_new_when_it_comes_under_the_rule():
    checked = rule("print($$$)", paths=["src"])
    assert found(checked, moved("src/a.py", "src/b.py", OLD)) == []
    assert found(checked, moved("scripts/a.py", "src/a.py", OLD)) == [("forbidden", "src/a.py", 2)]
    assert found(checked, moved("src/a.txt", "src/a.py", OLD)) == [("forbidden", "src/a.py", 2)]
    taken = file_change("scripts/a.py", OLD, ""), file_change("src/b.py", "x = 1\n", "x = 1\n" + OLD)
    assert found(checked, *taken) == [("forbidden", "src/b.py", 3)]


def test_removing_a_line_can_make_a_match():
    checked = rule({"pattern": "open($$$)", "not": {"has": {"pattern": "encoding=$E", "stopBy": "end"}}})
    change = file_change("a.py", "open(\n    a,\n    encoding='utf-8',\n)\n", "open(\n    a,\n)\n")
    assert found(checked, change) == [("forbidden", "a.py", 1)]


def test_a_fragment_that_could_match_is_unchecked():
    checked = rule("os.system($$$)", paths=["src"])
    assert found(checked, FileChange("src/a.py", added=[(9, "    .system(a)")])) == [("unchecked", "src/a.py", 1)]
    assert found(checked, FileChange("src/a.py", added=[(9, "close(a)")])) == []
    assert found(checked, FileChange("src/a.py", "renamed", "a.py")) == [("unchecked", "src/a.py", 1)]
    assert found(checked, FileChange("src/a.py", "renamed", "src/b.py")) == []
    source = FileChange("src/a.py", removed=[(9, "    os.system(a)")])
    assert found(checked, source, file_change("src/b.py", "", "os.system(a)\n")) == []


def test_a_file_is_parsed_once_for_all_rules_and_only_if_it_has_their_words(monkeypatch):
    rules = [rule("print($$$)"), rule("print($A)", paths=["*.py"]).replace(id="s")]
    parsed, parse = [], sources.parse
    monkeypatch.setattr(sources, "parse", lambda text, grammar: parsed.append(text) or parse(text, grammar))
    unread = replace(file_change("c.md", "", "print(1)"), new_text=pytest.fail)
    files = [file_change("a.py", "", "print(1)"), file_change("b.py", "", "other(1)"), unread]
    assert len(evaluate(rules, Change("merge", files))) == 2
    assert parsed == ["print(1)"]


def test_other_checks_do_not_load_ast_grep():
    code = "import sys, teamgraph_checks.evaluation, teamgraph_checks.proof; sys.exit('ast_grep_py' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
