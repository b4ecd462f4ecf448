import pytest

from teamgraph_checks.change import changed_paths
from teamgraph_checks.diffs import change_from_request, file_change, parse_diff
from teamgraph_contracts.operations.enforcement import Check
from teamgraph_core.errors import Invalid

DIFF = r"""diff --git a/a b/c.py b/a b/c.py
index 1111111..2222222 100644
--- a/a b/c.py
+++ b/a b/c.py
@@ -4,3 +4,3 @@ def run():
 kept
--- looks like a header
+++ so does this

diff --git "a/caf\303\251.py" "b/caf\303\251.py"
new file mode 100644
--- /dev/null
+++ "b/caf\303\251.py"
@@ -0,0 +1 @@
+new
\ No newline at end of file
diff --git a/gone.py b/gone.py
deleted file mode 100644
--- a/gone.py
+++ /dev/null
@@ -1 +0,0 @@
-old
diff --git a/scripts/tool.py b/src/tool.py
similarity index 100%
rename from scripts/tool.py
rename to src/tool.py
diff --git a/one.py b/two.py
similarity index 100%
copy from one.py
copy to two.py
diff --git a/logo.png b/logo.png
Binary files a/logo.png and b/logo.png differ
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
diff --git a/empty b/empty
new file mode 100644
"""


@pytest.mark.parametrize("diff", [DIFF, "\ufeff" + DIFF.replace("\n", "\r\n")])
def test_a_diff_gives_each_file_with_its_status_and_lines(diff):
    files = parse_diff(diff)
    assert [(file.path, file.status, file.old_path, file.new_text()) for file in files] == [
        ("a b/c.py", "modified", "", None),
        ("café.py", "added", "", "new\n"),
        ("gone.py", "deleted", "", ""),
        ("src/tool.py", "renamed", "scripts/tool.py", None),
        ("two.py", "added", "one.py", None),
        ("logo.png", "modified", "", ""),
        ("run.sh", "modified", "", None),
        ("empty", "added", "", ""),
    ]
    assert (files[0].added, files[0].removed) == ([(5, "++ so does this")], [(5, "-- looks like a header")])
    assert files[2].removed == [(1, "old")]


def test_a_diff_without_gits_headers_is_read():
    diff = "".join(f"--- a/{name}\t2024-01-01\n+++ b/{name}\t2024-01-02\n@@ -1 +1 @@\n-a\n+b\n" for name in "xy")
    assert [(file.path, file.added) for file in parse_diff(diff)] == [("x", [(1, "b")]), ("y", [(1, "b")])]


@pytest.mark.parametrize(
    ("diff", "cause"),
    [
        ("print(1)", "no unified diff"),
        ("@@ -1 +1 @@\n-a\n+b", "has no file"),
        ("--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-a\n+b", "fewer lines"),
    ],
)
def test_a_broken_diff_is_refused(diff, cause):
    with pytest.raises(Invalid, match=cause):
        parse_diff(diff)


def test_a_request_gives_each_file_once():
    edits = [
        {"path": "a.py", "old_text": "a\n", "new_text": "a\nb\n", "whole": True},
        {"path": "a.py", "old_text": "a\nb\n", "new_text": "a\nc\n", "whole": True},
        {"path": "b.py", "old_text": "x\n", "new_text": "x\ny\n", "first_line": 7},
    ]
    change = change_from_request(Check(edits=edits, files=["a.py", "logo.png"]), "tool")
    assert [(file.path, list(file.added), file.new_text()) for file in change.files] == [
        ("a.py", [(2, "c")], "a\nc\n"),
        ("b.py", [(8, "y")], None),
        ("logo.png", [], None),
    ]


def test_both_ends_of_a_rename_are_changed_and_the_source_of_a_copy_is_not():
    paths = changed_paths(change_from_request(Check(diff=DIFF), "merge"))
    assert {"scripts/tool.py", "src/tool.py", "two.py"} <= set(paths)
    assert "one.py" not in paths


def test_a_long_file_that_changes_at_both_ends_has_only_those_lines_changed():
    middle = "".join(f"line {number % 1000}\n" for number in range(20_000))
    file = file_change("a.py", f"a\n{middle}b\n", f"c\n{middle}d\n")
    assert (file.added, file.removed) == ([(1, "c"), (20_002, "d")], [(1, "a"), (20_002, "b")])
