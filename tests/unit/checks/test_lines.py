import unicodedata
from dataclasses import replace

import pytest
import re2
from hypothesis import given
from hypothesis import strategies as st

from teamgraph_checks.change import FileChange
from teamgraph_checks.diffs import file_change
from teamgraph_checks.patterns import Lines
from tests.unit.checks.changes import found, gate, moved, places

PRINT = r"\bprint\("
REPORT = "def report(total):\n    print('total', total)\n"
BODY = "".join(f"step_{number}()\n" for number in range(10))


@pytest.fixture(params=["own", "check"])
def no_print(request):
    own = request.param == "own"
    return gate(paths=["src"], forbid=PRINT) if own else gate({"kind": "line", "forbid": PRINT}, paths=["src"])


@pytest.mark.parametrize(
    "rewritten",
    [
        "def report(total):\n    if total:\n        print('total', total)\n",
        "def report(total):\r\n\tprint('total', total)  \r\n",
        "\ufeffdef report(total):\r    print('total', total)\r",
        'def report(total):\n    print(\n        "total",\n        total,\n    )\n',
        "def report(amount):\n    print(f'sum: {amount}')  # For the operator.\n",
        f"def report(total):\n    pass\n{BODY}def show(total):\n    print('total', total, flush=True)\n",
    ],
    ids=["indented", "whitespace", "bom", "wrapped", "edited", "moved and edited"],
)
def test_a_line_that_already_matched_is_not_new(no_print, rewritten):
    assert places(no_print, file_change("src/a.py", REPORT, rewritten)) == []


def test_a_second_match_on_an_old_line_is_new(no_print):
    assert places(no_print, file_change("src/a.py", "print(a)\n", "print(a); print(b)\n")) == ["src/a.py:1"]


def test_removing_one_match_does_not_excuse_writing_another(no_print):
    elsewhere = file_change("src/a.py", REPORT + BODY, f"def report(total):\n    pass\n{BODY}print('here')\n")
    assert places(no_print, elsewhere) == ["src/a.py:13"]
    other_file = file_change("src/a.py", REPORT, "pass\n"), file_change("src/b.py", "", "print('here')\n")
    assert places(no_print, *other_file) == ["src/b.py:1"]


def test_the_new_one_of_two_equal_lines_is_reported(no_print):
    change = file_change("src/a.py", f"{BODY}print(x)\n", f"print(x)\n{BODY}    print(x)\n")
    assert places(no_print, change) == ["src/a.py:1"]


def test_code_may_move_under_the_rule_but_a_copy_is_new(no_print):
    source, target = file_change("src/a.py", REPORT, ""), file_change("src/b.py", "", REPORT)
    assert places(no_print, source, target) == []
    assert places(no_print, moved("src/a.py", "src/b.py", REPORT)) == []
    assert places(no_print, target) == ["src/b.py:2"]
    assert places(no_print, source, target, file_change("src/c.py", "", REPORT)) == ["src/c.py:2"]
    assert places(no_print, replace(moved("src/a.py", "src/b.py", REPORT), status="added")) == ["src/b.py:2"]


def test_code_may_be_wrapped_as_it_moves(no_print):
    source = file_change("src/a.py", REPORT, "")
    method = "class Report:\n    def show(self, total):\n        print(\n            {},\n        )\n"
    assert places(no_print, source, file_change("src/b.py", "", method.format('"total", total'))) == []
    assert places(no_print, source, file_change("src/b.py", "", method.format('"here"'))) == ["src/b.py:3"]


def test_what_moves_under_the_rule_from_outside_is_new(no_print):
    assert places(no_print, moved("scripts/a.py", "src/a.py", REPORT)) == ["src/a.py:2"]
    cut, pasted = file_change("scripts/a.py", REPORT, "pass\n"), file_change("src/a.py", "", REPORT)
    assert places(no_print, cut, pasted) == ["src/a.py:2"]
    assert places(no_print, moved("src/a.py", "scripts/a.py", REPORT, REPORT + "print(1)\n")) == []


def test_a_file_that_moves_in_unread_does_not_pass_silently(no_print):
    assert [each.kind for each in found(no_print, FileChange("src/a.py", "renamed", "scripts/a.py"))] == ["unchecked"]


def test_a_formatter_that_wraps_one_line_and_joins_another_adds_nothing(no_print):
    wrapped = file_change("src/a.py", "print(first)\n", "print(\n    first\n)\n")
    joined = file_change("src/b.py", "print(\n    second\n)\n", "print(second)\n")
    assert places(no_print, wrapped, joined) == []


@pytest.mark.parametrize(
    ("pattern", "old", "new", "is_new"),
    [
        (r'KEY = "\w+"', 'KEY = "first"', 'KEY = "second"', True),
        (r"TODO.*", "# TODO: retry when it fails", "# TODO: retry\n# when it fails", False),
        (r"\s+$", "a = 1", "a = 1 ", True),
        (r"\t", "\ta = 1", "\t\ta = 1", False),
        (r"^\s+import ", "import os", "    import os", True),
    ],
)
def test_what_counts_is_the_matched_text(pattern, old, new, is_new):
    assert bool(found(gate(forbid=pattern), file_change("a.py", old, new))) == is_new


def test_a_finding_has_the_id_that_stored_waivers_name():
    rule = gate(forbid=PRINT, require="Copyright")
    ids = [each.id for each in found(rule, file_change("src/a.py", "", "\n    print('here') \n"))]
    assert ids == ["607a8495f3", "218f05ef39"]


def test_a_check_narrows_its_rule_and_takes_several_patterns():
    rule = gate({"kind": "line", "forbid": ["alert", "debugger"], "paths": ["*.ts"]}, paths=["web"])
    files = [file_change(path, "", "alert(1)\ndebugger\n") for path in ("web/a.ts", "web/a.md", "cli/a.ts")]
    assert places(rule, *files) == ["web/a.ts:1", "web/a.ts:2"]


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_pattern_holds_in_either_unicode_form(forms):
    asked, written = (unicodedata.normalize(form, "café") for form in forms)
    assert places(gate(forbid=f"{asked}$"), file_change("a.js", "", f"é\n// {written}\n")) == ["a.js:2"]


def test_a_rules_own_require_asks_for_an_added_line():
    rule = gate(require="Copyright")
    old = f"# Copyright\n{REPORT}"
    assert places(rule, file_change("a.py", old, f"{old}\nrun()\n")) == ["a.py:5"]
    assert places(rule, file_change("a.py", "", old)) == []
    assert places(rule, file_change("a.py", old, old.replace("    ", "\t"))) == []
    assert (
        places(rule, file_change("a.py", old, "# Copyright\n"), file_change("b.py", "run()\n", f"run()\n{REPORT}"))
        == []
    )
    assert found(rule, file_change("a.py", "", REPORT), stage="tool")[0].advisory


def test_a_line_checks_require_looks_at_the_whole_file():
    rule = gate({"kind": "line", "require": "^# Copyright"})
    old = f"# Copyright\n{REPORT}"
    assert places(rule, file_change("a.py", old, f"{old}run()\n")) == []
    assert places(rule, file_change("a.py", old, REPORT)) == ["a.py:1"]
    assert places(rule, file_change("a.py", REPORT, f"{REPORT}run()\n")) == ["a.py:1"]
    assert places(rule, file_change("a.py", REPORT, REPORT.replace("    ", "\t"))) == []
    assert places(rule, moved("a.py", "b.py", REPORT), file_change("c.py", old, ""), file_change("d.py", "", "")) == []


def test_before_a_tool_a_missing_line_only_warns():
    rule = gate({"kind": "line", "require": "Copyright"})
    files = file_change("new.py", "", REPORT), file_change("old.py", "pass\n", REPORT)
    assert [each.advisory for each in found(rule, *files, stage="tool")] == [True, True]
    assert [each.advisory for each in found(rule, *files, stage="draft")] == [False, False]


def test_require_is_unchecked_if_neither_the_diff_nor_the_file_shows_the_line():
    rule, partial = gate({"kind": "line", "require": "Copyright"}), FileChange("a.py", added=[(2, "run()")])
    assert [each.kind for each in found(rule, partial)] == ["unchecked"]
    assert found(rule, replace(partial, context=[(1, "# Copyright")])) == []


def test_with_when_only_a_file_that_gains_such_a_line_needs_the_other():
    rule = gate({"kind": "line", "when": r"@app\.route", "require": "import auth"})
    route, other = "@app.route('/cart')\n", "@app.route('/orders')\n"
    assert places(rule, file_change("a.py", route, route + other)) == ["a.py:2"]
    assert places(rule, file_change("a.py", "import auth\n", f"import auth\n{route}")) == []
    assert places(rule, file_change("a.py", route, f"  {route}run()\n")) == []
    target = file_change("b.py", "", route)
    assert places(rule, file_change("a.py", f"pass\n{route}", "pass\n"), target) == []
    assert places(rule, file_change("a.py", f"import auth\n{route}", "import auth\n"), target) == ["b.py:1"]


def test_a_file_is_read_only_when_needed_and_then_once():
    reads = []
    file = FileChange("a.py", added=[(1, "run()")], new_text=lambda: reads.append("a.py") or "run()\n")
    assert found(gate({"kind": "line", "when": "route", "require": "auth"}, forbid=PRINT), file) == []
    assert reads == []
    assert len(found(gate({"kind": "line", "require": "one"}, {"kind": "line", "require": "two"}), file)) == 2
    assert reads == ["a.py"]


@given(
    st.sampled_from([r"^\s*a", r"a\s+b", r"\s+$", r"^$", r"[^a]b", r"\Aa", r"b\z", r"(?s)a.*b", r"\bé"]),
    st.lists(st.text("ab é", max_size=4), max_size=12),
    st.sampled_from([1, 40]),
)
def test_searching_all_lines_at_once_finds_what_searching_each_does(pattern, texts, copies):
    lines = list(enumerate(texts * copies, 1))
    assert list(Lines(lines).matching(pattern)) == [line for line in lines if re2.search(pattern, line[1])]


def test_the_policy_that_states_a_rule_does_not_break_it_unless_the_rule_names_it():
    stated = file_change("teamgraph.toml", "", '[rules.todo]\nforbid = "TODO"\n')
    assert places(gate(forbid="TODO"), stated) == []
    assert places(gate(forbid="TODO", paths=["*.toml"]), stated) == []
    assert places(gate(forbid="TODO", paths=["teamgraph.toml"]), stated) == ["teamgraph.toml:2"]
