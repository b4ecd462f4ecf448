import pytest

from teamgraph_checks.change import FileChange
from teamgraph_checks.diffs import file_change
from tests.unit.checks.changes import found, gate, places

MIGRATIONS = gate({"kind": "together", "needs": ["app/migrations"]}, paths=["app/models.py"])
CLIENT = gate({"kind": "frozen", "unless": ["api"]}, paths=["client"])


def touching(path):
    return [
        FileChange(path),
        FileChange(path, "added"),
        FileChange(path, "deleted"),
        FileChange(path, "renamed", "elsewhere.py"),
        FileChange("elsewhere.py", "renamed", path),
    ]


@pytest.mark.parametrize("model", touching("app/models.py"))
def test_together_is_broken_by_any_touch_without_what_it_needs(model):
    assert places(MIGRATIONS, model) == places(MIGRATIONS, model, stage="draft") == ["app/models.py:1"]
    assert places(MIGRATIONS, model, stage="tool") == []
    for migration in touching("app/migrations/2.py"):
        assert places(MIGRATIONS, model, migration) == []


def test_together_says_what_is_needed_and_ignores_other_files():
    [breach] = found(MIGRATIONS, FileChange("app/models.py"), FileChange("app/views.py"))
    assert breach.problem == "This file changes, but nothing in `app/migrations` changes with it."
    assert found(MIGRATIONS, FileChange("copy.py", "added", "app/models.py")) == []


@pytest.mark.parametrize("file", touching("client/sdk.ts"))
def test_frozen_files_change_only_with_their_source_and_never_by_a_tool(file):
    source = FileChange("api/routes.py")
    assert places(CLIENT, file) == ["client/sdk.ts:1"]
    assert places(CLIENT, file, source) == places(CLIENT, file, source, stage="draft") == []
    assert places(CLIENT, file, source, stage="tool") == ["client/sdk.ts:1"]
    assert places(gate({"kind": "frozen"}, paths=["client"]), file, source) == ["client/sdk.ts:1"]


def test_waiving_one_change_to_a_file_does_not_cover_the_next():
    versions = [("a\n", "a\nb\n"), ("other\na\n", "other\na\nb\n"), ("a\n", "a\nc\n")]
    first, rebased, other = (found(MIGRATIONS, file_change("app/models.py", *each))[0].id for each in versions)
    assert first == rebased != other
