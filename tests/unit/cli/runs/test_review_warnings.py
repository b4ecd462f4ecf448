import json

import pytest

from teamgraph_checks.change import FileChange
from teamgraph_cli.runs.review_warnings import MAX_WARNINGS, find_warnings


def change(path, old, new, old_path=""):
    status = "renamed" if old_path else "added" if old is None else "deleted" if new is None else "modified"
    return FileChange(path, status, old_path, old_text=lambda: old or "", new_text=lambda: new or "")


def warnings(*files, **commands):
    return find_warnings(files, commands)


ROUNDS, EMPTY = "check(round_half_up(price, 2), expected)", "raises(NoItems, total, cart, currency)"
SUITES = {
    "tests/test_tax.py": "def {name}():\n    {body}\n\n\n",
    "shop/tests.py": "    async def {name}(self):\n        {body}\n\n",
    "src/tax.test.ts": "  it('{name}', () => {{\n    {body};\n  }});\n",
    "test/tax.js": 'test.each([1, 2])("{name}", (n) => {{\n  {body};\n}});\n',
    "tax_test.go": "func {name}(t *testing.T) {{\n\t{body}\n}}\n\n",
    "src/tax.rs": "    #[tokio::test]\n    async fn {name}() {{\n        {body};\n    }}\n",
    "src/test/TaxTest.java": '  @Test\n  @DisplayName("x")\n  public void {name}() {{\n    {body};\n  }}\n',
    "src/test/TaxTest.kt": "  @Test fun `{name}`() {{\n    {body}\n  }}\n",
    "spec/tax_spec.rb": '  it "{name}" do\n    {body}\n  end\n',
}


def named(path, name):
    return f"Test_{name}" if path.endswith(".go") else f"test_{name}"


def suite(path, **bodies):
    return "".join(SUITES[path].format(name=named(path, name), body=body) for name, body in bodies.items())


@pytest.mark.parametrize("path", SUITES)
def test_a_deleted_test_is_named_also_when_another_takes_its_place(path):
    before = suite(path, rounds=ROUNDS, empty=EMPTY)
    expected = [f"Deletes tests from {path}: {named(path, 'empty')}."]
    assert warnings(change(path, before, suite(path, rounds=ROUNDS))) == expected
    assert warnings(change(path, before, suite(path, rounds=ROUNDS, trivial="ok(1)"))) == expected
    assert warnings(change(path, before, None)) == [
        f"Deletes the test file {path}, with {named(path, 'rounds')}, {named(path, 'empty')}."
    ]


@pytest.mark.parametrize("path", SUITES)
def test_a_test_that_is_commented_out_is_deleted(path):
    mark = "#" if path.endswith((".py", ".rb")) else "//"
    before = suite(path, rounds=ROUNDS)
    after = "".join(f"{mark} {line}" for line in before.splitlines(keepends=True))
    assert warnings(change(path, before, after)) == [f"Deletes tests from {path}: {named(path, 'rounds')}."]


@pytest.mark.parametrize("path", SUITES)
def test_adding_editing_renaming_and_moving_tests_is_no_warning(path):
    before, elsewhere = suite(path, rounds=ROUNDS, empty=EMPTY), f"moved/{path}"
    assert warnings(change(path, suite(path, rounds=ROUNDS), before)) == []
    assert warnings(change(path, before, suite(path, empty="other()", rounds=ROUNDS))) == []
    assert warnings(change(path, before, suite(path, halves=ROUNDS, no_items=EMPTY.replace("cart", "bag")))) == []
    assert warnings(change(elsewhere, before, before, old_path=path)) == []
    assert warnings(change(path, before, None), change(elsewhere, None, before)) == []


def test_a_namesake_in_another_file_does_not_excuse_a_deletion():
    one = suite("tests/test_tax.py", rounds=ROUNDS)
    found = warnings(change("test_a.py", one, "import os\n"), change("test_b.py", one, f"import os\n{one}"))
    assert found == ["Deletes tests from test_a.py: test_rounds."]


def test_a_file_that_is_moved_out_of_the_suite_loses_its_tests():
    text = suite("tests/test_tax.py", rounds=ROUNDS)
    assert warnings(change("tests/old_tax.py", text, text, old_path="tests/test_tax.py")) == [
        "Moves tests/test_tax.py to tests/old_tax.py, where its tests are not run: test_rounds."
    ]


def test_a_deleted_test_file_of_another_language_is_named_and_a_fixture_is_not():
    found = warnings(change("test/tax_test.exs", "test", None), change("test_data/prices.csv", "1", None))
    assert found == ["Deletes the test file test/tax_test.exs."]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("test_a.py", '@pytest.mark.skip(reason="later")'),
        ("test_a.py", "pytestmark = pytest.mark.xfail"),
        ("test_a.py", "@unittest.skipIf(True, 'x')"),
        ("test_a.py", "self.skipTest('x')"),
        ("a.test.js", "it.skip('x', () => {"),
        ("a.spec.tsx", "xdescribe('x', () => {"),
        ("test/a.js", "this.skip();"),
        ("a_test.go", 't.Skip("flaky")'),
        ("a_test.go", "//go:build ignore"),
        ("src/a.rs", '#[ignore = "slow"]'),
        ("ATest.java", "@Disabled"),
        ("ATest.java", "@Ignore"),
        ("a_spec.rb", 'xit "x" do'),
        ("a_spec.rb", 'it "x", skip: true do'),
        ("a_spec.rb", 'pending "later"'),
    ],
)
def test_a_new_skip_is_quoted_and_one_that_stays_or_moves_is_not(path, line):
    assert warnings(change(path, "", f"{line}\n")) == [f"Skips tests in {path}: `{line}`."]
    assert warnings(change(path, f"{line}\n", f"\n{line}\r\n")) == []
    assert warnings(change(path, f"{line}\n", ""), change(f"moved/{path}", None, f"{line}\n")) == []
    assert len(warnings(change(path, f"{line}\n", f"{line}\n{line}\n"))) == 1


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.test.js", "describe.only('x', () => {"),
        ("a.test.js", "fit('x', () => {"),
        ("a_spec.rb", 'it "x", :focus do'),
    ],
)
def test_a_focused_test_is_quoted(path, line):
    assert warnings(change(path, "", f"{line}\n")) == [f"Runs only some tests in {path}: `{line}`."]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("test_a.py", "# pytest.skip() would hide this"),
        ("src/a.py", "pytest.skip('x')"),
        ("a.test.js", "query.skip(10); model.fit(data); process.exit(0);"),
        ("a_test.go", "reader.Skip(3)"),
        ("src/a.rs", "items.iter().skip(1)"),
        ("a_spec.rb", "pending = Order.pending"),
    ],
)
def test_words_that_only_look_like_a_skip_are_no_warning(path, line):
    assert warnings(change(path, "", f"{line}\n")) == []


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("./scripts/check.sh --all", "scripts/check.sh"),
        ("ruff check --config=ci/lint.toml .", "ci/lint.toml"),
        ("cd web && node 'run tests.js'", "web/run tests.js"),
        ("sh -c 'true; python check.py'", "check.py"),
        ("python -m tools.check", "tools/check.py"),
        ("python -m pytest", "pytest.py"),
    ],
)
def test_an_edit_to_a_file_that_a_command_names_is_pointed_out(line, path):
    assert warnings(change(path, "a", "b"), test=line) == [f"Edits {path}, which the command `test` names."]


def test_a_folder_that_a_command_names_is_no_warning():
    assert warnings(change("src/tax.py", "a", "b"), lint="ruff check src .") == []


@pytest.mark.parametrize("path", ["Makefile", "tests/conftest.py", "tox.ini", "web/jest.config.js", ".eslintrc.json"])
def test_new_settings_are_pointed_out(path):
    assert warnings(change(path, None, "x")) == [f"Adds {path}, which can change what the commands run."]


@pytest.mark.parametrize(
    ("path", "text", "section"),
    [
        ("web/package.json", json.dumps({"scripts": {"test": "RUNS"}, "version": "OTHER"}), "scripts"),
        ("pyproject.toml", '[project]\nname = "OTHER"\n[tool.pytest.ini_options]\naddopts = "RUNS"\n', "tool.pytest"),
        ("setup.cfg", "[metadata]\nname = OTHER\n[tool:pytest]\naddopts = RUNS\n", "tool:pytest"),
    ],
)
def test_in_a_manifest_only_the_settings_of_commands_count(path, text, section):
    expected = [f"Edits {section} in {path}, which can change what the commands run."]
    assert warnings(change(path, text, text.replace("OTHER", "new"))) == []
    assert warnings(change(path, text, text.replace("RUNS", "true"))) == expected
    assert warnings(change(path, text, None)) == expected
    assert "cannot be read" in warnings(change(path, "{ broken", "{ broken anew"))[0]


def test_warnings_fit_a_report():
    found = warnings(*(change(f"part{number}/Makefile", "a", "b") for number in range(60)))
    assert (len(found), found[-1]) == (MAX_WARNINGS, "There are 11 more warnings like these.")
