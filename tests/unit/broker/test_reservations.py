from itertools import combinations_with_replacement, product

import pytest

from teamgraph_broker.reservations import rules
from teamgraph_broker.reservations.overlap import overlap
from teamgraph_contracts.operations.reservations import FileReserve
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound
from teamgraph_core.paths import matches
from tests.unit.broker.world import World


class Reservations(World):
    def reserve(self, holder, paths, **fields):
        return self.apply(rules.reserve, holder, FileReserve.parse({"paths": paths, **fields}))

    def held(self):
        return [reservation.path for reservation in self.read(rules.active)]


@pytest.fixture
def world():
    return Reservations("[agents.ann]\n[agents.bob]")


def test_a_reservation_is_exclusive_and_all_or_none(world):
    world.reserve("ann", "src/tax/**", reason="rounding")
    with pytest.raises(Conflict, match=r"reserved by ann as src/tax/\*\*.*rounding"):
        world.reserve("bob", ["README.md", "./src/tax/rates.py"])
    assert world.held() == ["src/tax/**"]


@pytest.mark.parametrize(
    ("path", "problem"), [("../other", "not a path inside"), ("!src", "one by one"), ("*.{ts", "one by one")]
)
def test_a_glob_that_would_reserve_nothing_is_refused(world, path, problem):
    with pytest.raises(Invalid, match=problem):
        world.reserve("bob", [path])


def test_an_agent_releases_all_the_paths_that_it_names_or_none(world):
    world.reserve("ann", "a.py"), world.reserve("bob", "b.py")
    with pytest.raises(Forbidden, match="reserved by ann"):
        world.apply(rules.release, world.caller("bob"), ["b.py", "a.py"])
    with pytest.raises(NotFound, match=r"You hold: b\.py"):
        world.apply(rules.release, world.caller("bob"), ["b.py", "c.py"])
    assert world.held() == ["a.py", "b.py"]


def test_a_reservation_ends_at_its_time_unless_it_is_renewed(world):
    world.reserve("ann", "a.py, b.py", minutes=1)
    world.reserve("ann", ["b.py"])
    world.advance(minutes=2)
    assert world.read(rules.check, "bob", ["a.py"]).conflicts == []
    assert "b.py is reserved by ann" in world.read(rules.check, "bob", ["b.py"]).refusal


def test_a_reservation_ends_with_its_holders_lease(world):
    world.reserve("ann", "a.py"), world.reserve("bob", "b.py")
    world.advance(minutes=3)
    world.expired = {"ann"}
    world.apply(rules.expire, world.team)
    assert world.held() == ["b.py"]


def test_globs_with_braces_overlap_if_any_of_their_alternatives_do():
    assert overlap("src/*.{ts,js}", "{lib,src}/app.js")
    assert not overlap("src/*.{ts,js}", "{lib,src}/app.py")
    assert overlap("caf\u00e9/*.py", "cafe\u0301/menu.py")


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
