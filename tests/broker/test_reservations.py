from itertools import combinations_with_replacement, product

import pytest

from teamgraph_broker.reservations.overlap import overlap
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from teamgraph_core.paths import matches
from tests.support.waiting import eventually


def test_a_reservation_is_exclusive_and_all_or_none(project):
    ann, bob = project.agent("ann"), project.agent("bob")
    ann.file_reserve(paths="src/tax/**", reason="rounding")
    with pytest.raises(Conflict, match=r"reserved by ann as src/tax/\*\*.*rounding"):
        bob.file_reserve(paths=["README.md", "./src/tax/rates.py"])
    for path, problem in (("../other", "not a path inside"), ("!src", "one by one"), ("*.{ts", "one by one")):
        with pytest.raises(Invalid, match=problem):
            bob.file_reserve(paths=[path])
    assert [each["path"] for each in bob.file_reserve()["reservations"]] == ["src/tax/**"]

    edits = ["src/tax/rates.py", "src", "src/taxes.py", "Makefile"]
    assert [each["path"] for each in bob.reservation_check(paths=edits)["conflicts"]] == edits[:2]
    assert ann.reservation_check(paths=edits) == {"conflicts": []}
    assert ann.open_work()["items"] == [{"kind": "reservation", "text": "You have reserved src/tax/**."}]

    with pytest.raises(Forbidden, match="reserved by ann"):
        bob.file_reserve(paths=["src/tax/**"], release=True)
    assert ann.file_reserve(release=True)["released"] == ["src/tax/**"]
    bob.file_reserve(paths=["src"])
    project.owner.file_reserve(paths=["src"], release=True)
    assert project.owner.reservation_list()["reservations"] == []


def test_globs_with_braces_overlap_if_any_of_their_alternatives_do():
    assert overlap("src/*.{ts,js}", "{lib,src}/app.js")
    assert not overlap("src/*.{ts,js}", "{lib,src}/app.py")
    assert overlap("caf\u00e9/*.py", "cafe\u0301/menu.py")


def test_a_reservation_ends_at_its_time_unless_it_is_renewed(project):
    ann, bob = project.agent("ann"), project.agent("bob")
    ann.file_reserve(paths="a.py, b.py", minutes=0.001)
    ann.file_reserve(paths=["b.py"])
    eventually(lambda: not bob.reservation_check(paths=["a.py"])["conflicts"])
    assert "b.py is reserved by ann" in bob.reservation_check(paths=["b.py"])["refusal"]


def test_globs_overlap_exactly_when_some_file_matches_both():
    folders, names = ("src", "lib", "[id]"), ("a.py", "ab.py", "b.py", "a.md", "b.md")
    files = ["/".join([*path, name]) for depth in range(4) for path in product(folders, repeat=depth) for name in names]
    globs = (
        *("**", "*.py", "*.md", "a*.py", "*b.py", "a.py", "src", "lib", "src/**", "src/*.py", "src/**/*.md"),
        *("src/a.py", "src/lib", "*/lib/b.md", "**/lib/*.py", "src/[id]/a.py", "src/[ab].py", "s*/a.md", "lib/?.md"),
    )
    selections = {glob: {file for file in files if matches(file, glob)} for glob in globs}
    for first, second in combinations_with_replacement(globs, 2):
        assert overlap(first, second) == overlap(second, first)
        assert overlap(first, second) == bool(selections[first] & selections[second]), (first, second)
    assert overlap("etc/conf.d", "etc/conf.d/*.ini")
