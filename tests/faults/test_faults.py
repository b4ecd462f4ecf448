"""Short runs, and the checker's judgement of histories made by hand."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.history import History, Reader, check

DEV, QA, STRANGER = Reader("shop", "dev"), Reader("shop", "qa"), Reader("blog", "dev")


def run(module, *arguments):
    command = [sys.executable, "-m", module, *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_short_run_breaks_no_promise_and_notices_what_is_planted():
    faults = ["kill a service", "kill a NATS node", "corrupt the index", "fill the disk"]
    plan = ["--store=sqlite", "--operations=300", f"--faults={len(faults)}", *(f"--only={fault}" for fault in faults)]

    figures = json.loads(run("tests.faults", *plan))["sqlite"]

    assert figures["operations"] == 300 and figures["acknowledged writes"] > 100
    assert sum(figures["faults"].values()) == len(faults)


@pytest.mark.skipif(sys.platform != "linux", reason="the small disk is a tmpfs")
def test_the_local_stack_names_a_full_disk_and_takes_writes_again_when_there_is_room():
    seen = json.loads(run("tests.faults.full_disk"))

    assert len(seen["acknowledged"]) == 2 and seen["acknowledged"] == seen["received"]
    assert len(seen["said"]) == 6 and all("The disk that holds" in text for text in seen["said"])


@pytest.fixture
def history():
    return History()


def written(history, readers=(DEV,)):
    write = history.begin("word", "note", readers)
    write.acknowledged = history.now()
    return write


def read(history, reader, *ids, began=None):
    history.saw(reader, began or history.now(), ["word"], [("word", id) for id in ids])


def kinds(history):
    return [finding.kind for finding in check(history)]


def test_a_write_is_lost_if_even_one_later_read_misses_it(history):
    written(history)
    read(history, DEV)
    read(history, DEV, "a")

    assert kinds(history) == ["lost"]


def test_a_read_may_miss_what_is_unacknowledged_being_removed_or_not_for_it(history):
    began = history.now()
    write = written(history)
    read(history, DEV, began=began)
    read(history, QA)
    write.removing = history.now()
    read(history, DEV)
    read(history, DEV, "a")

    assert kinds(history) == []


@pytest.mark.parametrize("reader", [QA, STRANGER])
def test_another_lane_or_project_must_not_see_a_write(history, reader):
    written(history)
    read(history, reader, "a")

    assert kinds(history) == ["crossed"]


def test_a_write_with_an_unknown_outcome_may_happen_once_but_not_twice(history):
    history.begin("word", "note", [DEV])
    read(history, DEV)
    read(history, DEV, "a")
    assert kinds(history) == []

    read(history, DEV, "b")
    assert kinds(history) == ["duplicated"]


def test_a_task_has_one_winner(history):
    written(history).claims += ["dev", "qa"]

    assert kinds(history) == ["duplicated"]


def test_what_was_removed_or_never_written_must_not_be_seen(history):
    invented = History()
    invented.saw(DEV, 1, [], [("word", "a")])
    write = written(history)
    write.removing = write.removed = history.now()
    read(history, DEV, "a")

    assert (kinds(history), kinds(invented)) == (["revived"], ["unexplained"])
