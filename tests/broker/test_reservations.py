import pytest

from teamgraph_core.errors import Conflict


def test_a_reservation_is_taken_checked_and_released(project):
    ann, bob = project.agent("ann"), project.agent("bob")
    ann.file_reserve(paths="src/tax/**", reason="rounding")
    with pytest.raises(Conflict, match="reserved by ann"):
        bob.file_reserve(paths=["README.md", "./src/tax/rates.py"])
    assert [each["path"] for each in bob.file_reserve()["reservations"]] == ["src/tax/**"]

    edits = ["src/tax/rates.py", "src", "src/taxes.py", "Makefile"]
    assert [each["path"] for each in bob.reservation_check(paths=edits)["conflicts"]] == edits[:2]
    assert ann.reservation_check(paths=edits) == {"conflicts": []}
    assert ann.open_work()["items"] == [{"kind": "reservation", "text": "You have reserved src/tax/**."}]

    assert ann.file_reserve(release=True)["released"] == ["src/tax/**"]
    bob.file_reserve(paths=["src"])
    project.owner.file_reserve(paths=["src"], release=True)
    assert project.owner.reservation_list()["reservations"] == []
