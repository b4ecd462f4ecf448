"""A run's change on another base: how it merges, whether the base has it, and what a conflict leaves."""

import pytest

from teamgraph_cli.runs.merging import Change, apply_change, count_markers, find_change, leftover_markers
from tests.support.repositories import Repo

LINES = "".join(f"line {number}\n" for number in range(20))
START = {"a.txt": LINES, "logo.png": b"\0first", "notes.md": "Testing\n=======\n"}


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", START)


def change_of(repo, files):
    parent = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-qC", "run")
    commit = repo.commit(files, "The run")
    repo.git("switch", "-q", "main")
    return Change(parent, commit)


def edited(old, new):
    return LINES.replace(f"line {old}\n", f"{new}\n")


def test_a_change_follows_a_file_that_the_base_renamed(repo):
    change = change_of(repo, {"a.txt": edited(2, "run")})
    tip = repo.commit({"a.txt": None, "b.txt": edited(15, "base")})

    merge = apply_change(repo.root, change, tip)

    assert not merge.conflicts
    assert repo.git("show", f"{merge.tree}:b.txt") == edited(2, "run").replace("line 15", "base").strip()


def test_a_commit_that_was_dropped_from_the_base_does_not_come_back_with_the_change(repo):
    repo.commit({"dropped.txt": "a secret\n"})
    change = change_of(repo, {"new.txt": "new\n"})
    repo.git("reset", "-q", "--hard", "HEAD^")

    merge = apply_change(repo.root, change, repo.git("rev-parse", "HEAD"))

    assert repo.git("ls-tree", "--name-only", merge.tree).split() == sorted([*START, "new.txt"])


@pytest.mark.parametrize(
    ("run", "base", "path", "said"),
    [
        ({"a.txt": edited(2, "run")}, {"a.txt": edited(2, "base")}, "a.txt", "conflict markers"),
        ({"é\n.txt": "run\n"}, {"é\n.txt": "base\n"}, "é\n.txt", "conflict markers"),
        ({"a.txt": edited(2, "run")}, {"a.txt": None}, "a.txt", "deleted in the base and modified in this run"),
        ({"a.txt": None}, {"a.txt": edited(2, "base")}, "a.txt", "deleted in this run and modified in the base"),
        ({"a.txt": None, "b.txt": LINES}, {"a.txt": None, "c.txt": LINES}, "b.txt", "to c.txt in the base"),
        ({"logo.png": b"\0run"}, {"logo.png": b"\0base"}, "logo.png", "binary"),
    ],
)
def test_each_kind_of_conflict_is_explained(repo, run, base, path, said):
    change = change_of(repo, run)

    assert said in apply_change(repo.root, change, repo.commit(base)).conflicts[path]


def test_a_binary_conflict_keeps_the_version_that_the_base_does_not(repo):
    change = change_of(repo, {"logo.png": b"\0run"})

    merge = apply_change(repo.root, change, repo.commit({"logo.png": b"\0base"}))

    assert repo.git("cat-file", "blob", f"{merge.tree}:logo.png") == "\0run"


def test_a_merge_driver_of_the_repository_is_not_run(repo, tmp_path):
    repo.git("config", "merge.own.driver", "sh driver.sh")
    repo.commit({".gitattributes": "*.txt merge=own\n", "driver.sh": f"touch {tmp_path}/ran\n"})
    change = change_of(repo, {"a.txt": edited(2, "run")})

    merge = apply_change(repo.root, change, repo.commit({"a.txt": edited(15, "base")}))

    assert not (tmp_path / "ran").exists() and not merge.conflicts
    assert {"run", "base"} < set(repo.git("show", f"{merge.tree}:a.txt").split())


@pytest.mark.parametrize("by_hand", [["merge", "-q", "--no-edit"], ["cherry-pick"], ["merge", "-q", "--squash"]])
@pytest.mark.parametrize("name", ["a.txt", "é.txt"])
def test_a_change_taken_by_hand_is_found_even_after_its_lines_were_edited(repo, by_hand, name):
    change = change_of(repo, {name: edited(2, "run")})
    assert find_change(repo.root, change, repo.commit({"other.txt": "other\n"})) is None
    repo.git(*by_hand, "run")
    taken = repo.commit({"more.txt": "more\n"}) if "--squash" in by_hand else repo.git("rev-parse", "HEAD")

    found = find_change(repo.root, change, repo.commit({name: edited(2, "later")}))

    assert found == (change.commit if "--no-edit" in by_hand else taken)


def test_a_base_with_half_of_the_change_or_other_indentation_does_not_have_it(repo):
    change = change_of(repo, {"one.py": "  one\n", "two.py": "two\n"})

    assert find_change(repo.root, change, repo.commit({"two.py": "two\n"})) is None
    assert find_change(repo.root, change, repo.commit({"one.py": "one\n"})) is None


def test_an_old_branch_that_predates_a_line_does_not_have_the_change_that_takes_it_out(repo):
    repo.git("switch", "-qc", "old")
    repo.commit({"a.txt": edited(15, "old branch")})
    repo.git("switch", "-q", "main")
    repo.commit({"a.txt": edited(2, "a mistake")})
    change = change_of(repo, {"a.txt": LINES})
    repo.git("merge", "-q", "--no-edit", "old")

    assert find_change(repo.root, change, repo.git("rev-parse", "HEAD")) is None


def test_markers_are_found_in_part_and_in_a_moved_file_but_a_heading_is_none(repo):
    change = change_of(repo, {"notes.md": "Testing\n=======\nrun\n"})
    tip = repo.commit({"notes.md": "Testing\n=======\nbase\n"})
    conflicted = repo.git("show", f"{apply_change(repo.root, change, tip).tree}:notes.md")
    allowed = {"notes.md": count_markers(repo.root, tip, "notes.md")}

    def leftover(files):
        return leftover_markers(repo.root, change_of(repo, files), allowed)

    assert leftover({"notes.md": conflicted}) == ["notes.md"]
    assert leftover({"notes.md": conflicted.replace("\n", "\r\n")}) == ["notes.md"]
    assert leftover({"notes.md": "Testing\n=======\nrun\n=======\nbase\n"}) == ["notes.md"]
    assert leftover({"moved.md": conflicted}) == ["moved.md"]
    assert leftover({"notes.md": "Testing\n=======\nrun\nbase\n", "git.md": "<<<<<<< HEAD\n=======\n"}) == []
