import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgraph_core.errors import Invalid
from teamgraph_core.paths import matches, repo_relative, selected

seeded = settings(derandomize=True, deadline=None, database=None)
names = st.lists(st.sampled_from(["a", "b", "a.py", "[id]", "é x"]), min_size=1, max_size=5)


@pytest.mark.parametrize(
    ("glob", "chosen", "passed_over"),
    [
        ("src", "src/a/b.py", "srcs/a.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("*.py", "a/b/c.py", "a/b/c.pyc"),
        ("/*.py", "c.py", "a/c.py"),
        ("README.md", "README.md", "docs/README.md"),
        ("src/**/test_*.py", "src/test_a.py", "lib/src/test_a.py"),
        ("app/[id]", "app/[id]/page.tsx", "app/x/page.tsx"),
    ],
)
def test_globs(glob, chosen, passed_over):
    assert matches(chosen, glob)
    assert not matches(passed_over, glob)


@seeded
@given(names, st.data())
def test_a_path_is_selected_by_its_folders_and_by_any_stretch_left_open(parts, data):
    path = "/".join(parts)
    start = data.draw(st.integers(1, len(parts)))
    end = data.draw(st.integers(start, len(parts)))
    folder = "/".join(parts[:start])
    assert matches(path, "/".join([folder, "**", *parts[end:]]))
    assert not matches(f"other/{path}", folder)
    assert selected(path, ["!**", folder])
    assert not selected(path, ["**", f"!{folder}"])


@seeded
@given(st.lists(st.sampled_from(["a", "..", ".", "/", "\\", "C:", "~", "\0"])))
def test_a_path_stays_inside_the_repository_or_is_refused(pieces):
    try:
        plain = repo_relative("".join(pieces))
    except Invalid:
        return
    assert not {"", ".", ".."} & set(plain.split("/"))
    assert repo_relative(plain) == plain


@pytest.mark.parametrize("path", ["../outside.txt", "/etc/hosts", "a/../../b", "D:\\svc\\main.py", "~/notes", ""])
def test_a_path_that_leaves_the_repository_is_refused(path):
    with pytest.raises(Invalid, match="not a path inside the repository"):
        repo_relative(path)
