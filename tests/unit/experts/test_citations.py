import pytest

from teamgraph_experts.files.view import FileView, Scope
from teamgraph_experts.investigation.citations import check

FILES = ("src/cart.py", "src/__init__.py", "app/(shop)/[id]/page.ts", "docs/Release notes.md", "Makefile")


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    root = tmp_path_factory.mktemp("cited").resolve()
    for path in FILES:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("line\n" * 9)
    return FileView(root, Scope(["**"], ["**"]))


@pytest.mark.parametrize(
    ("written", "checked"),
    [
        ("`./src/cart.py:2–3`", "`src/cart.py:2-3`"),
        ("**cart.py:2** and _cart.py:3_", "**src/cart.py:2** and _src/cart.py:3_"),
        ("(__init__.py:1)", "(src/__init__.py:1)"),
        ("[the total](src/cart.py:2)", "[the total](src/cart.py:2)"),
        ("[cart.py:2](src/cart.py#L2-L3)", "[src/cart.py:2](src/cart.py:2-3)"),
        ("(src/cart.py:2, 4-5)", "(src/cart.py:2, src/cart.py:4-5)"),
        ("By src/cart.py:2, 30 days remain.", "By src/cart.py:2, 30 days remain."),
        ("(app/(shop)/[id]/page.ts:1)", "(app/(shop)/[id]/page.ts:1)"),
        ("[docs/Release notes.md:9]", "[docs/Release notes.md:9]"),
        ("Makefile:3", "Makefile:3"),
    ],
)
def test_citations_are_found_as_models_write_them(view, written, checked):
    result = check(written, view, changed=())
    assert (result.text, result.problems) == (checked, [])
    assert result.citations


@pytest.mark.parametrize(
    "written", ["src/cart.py#L10", "(src/cart.py:2, 10)", "src/cart.py:0", "src/cart.py:3-2", "[it](lib/gone.rb:1)"]
)
def test_a_place_that_does_not_exist_is_removed(view, written):
    result = check(written, view, changed=())
    assert (result.text.count("[citation removed]"), len(result.problems)) == (1, 1)


def test_other_colons_are_left_alone(view):
    text = "At 12:30, localhost:8080 and https://example.com:443/a.py#L3 serve python:3.11."
    assert check(text, view, changed=()) == (text, [], {}, [])
