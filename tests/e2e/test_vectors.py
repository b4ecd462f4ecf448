"""Vectors follow their texts, whatever the provider does. The mock's vectors alone match a word with its synonym."""

import threading
from collections import Counter

import pytest

from tests.support.deployment import Deployment
from tests.support.voyage import Voyage
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def voyage():
    with Voyage() as server:
        yield server


@pytest.fixture(scope="module")
def stack(tmp_path_factory, voyage):
    folder, settings = tmp_path_factory.mktemp("vectors"), voyage.environment()
    # `status` would wait for any service that was left out.
    with Deployment(folder, "gateway", "broker", "experts", "maintenance", together=True, settings=settings) as running:
        running.start("memory", "ingestion")
        yield running


@pytest.fixture
def project(stack, voyage):
    yield stack.project()
    voyage.refuse = lambda body: None
    voyage.answering.set()
    await_backlog(stack, 0)


def status(stack):
    return next(each for each in stack.owner.call("status")["services"] if each["service"] == "memory")


def await_backlog(stack, count, notice=""):
    def look():
        now = status(stack)
        return now["figures"]["vector_backlog"] == count and notice in " ".join(now["notices"])

    eventually(look)


def found(project, query, **arguments):
    return [hit["text"] for hit in project.owner.memory_search(query=query, **arguments)["hits"]]


def await_by_vector(project, query, text):
    eventually(lambda: found(project, query, without=["keyword"])[:1] == [text])


def test_a_note_outlives_a_failing_provider_and_a_kill_and_gets_its_vector_later(stack, project, voyage):
    voyage.refuse = lambda body: 500
    project.owner.memory_save(text="Invoices round half-even")
    stack.kill("memory")
    stack.start("memory", "ingestion")
    reply = project.owner.memory_search(query="invoices round")
    assert [hit["text"] for hit in reply["hits"]] == ["Invoices round half-even"]
    await_backlog(stack, 1, "no vectors are being made: The request to Voyage AI failed")
    assert status(stack)["ready"]

    voyage.refuse = lambda body: None
    await_by_vector(project, "invoices round", "Invoices round half-even")
    eventually(lambda: not status(stack)["notices"])


def test_one_text_that_fails_holds_up_no_other_and_is_filled_in_later(stack, project, voyage):
    voyage.refuse = lambda body: 400 if any("physician" in text for text in body["input"]) else None
    notes = ["The automobile is red", "The physician is in", "The sofa is soft"]
    voyage.answering.clear()
    for note in notes:
        project.owner.memory_save(text=note)
    voyage.answering.set()

    await_backlog(stack, 1, "1 text is to be tried again. Last failure: The request to Voyage AI failed")
    await_by_vector(project, "car", notes[0])
    await_by_vector(project, "couch", notes[2])
    assert [found(project, note.split()[1])[0] for note in notes] == notes
    assert notes[1] not in found(project, "doctor")

    voyage.refuse = lambda body: None
    await_by_vector(project, "doctor", notes[1])
    eventually(lambda: status(stack)["figures"]["vector_failures"] == 0)


def test_a_silent_provider_does_not_stop_a_search_which_says_what_it_lacked(project, voyage):
    project.owner.memory_save(text="The automobile is blue")
    await_by_vector(project, "car", "The automobile is blue")
    voyage.answering.clear()
    reply = project.owner.memory_search(query="blue")
    assert [hit["text"] for hit in reply["hits"]] == ["The automobile is blue"]
    assert "Voyage AI did not answer" in " ".join(reply["notices"])


def test_a_note_overtakes_a_repository_and_replicas_embed_nothing_twice(stack, project, voyage):
    stack.start("memory", name="replica")
    project.commit(
        {f"part_{number}.py": f"def part_{number}():\n    return {number}\n" for number in range(450)}, "Add parts"
    )
    start = len(voyage.embedded)
    voyage.answering.clear()
    project.cli("index")
    project.owner.memory_save(text="An urgent note")
    voyage.answering.set()
    project.cli("index", "--wait")
    stack.stop("replica")

    embedded = voyage.embedded[start:]
    assert len(embedded) > 450
    assert max(Counter(embedded).values()) == 1
    # One batch of up to 128 was under way.
    assert next(place for place, text in enumerate(embedded) if "urgent" in text) <= 128


def test_changing_the_model_embeds_everything_again_and_never_mixes_spaces(stack, project, voyage):
    notes, released = ["Saved at first"], threading.Event()
    project.owner.memory_save(text=notes[0])
    await_by_vector(project, notes[0], notes[0])
    voyage.refuse = lambda body: None if body["input_type"] == "query" or released.wait(60) else 503
    for model in ("narrower-12", "just-as-narrow-12"):
        released.clear()
        stack.stop("memory")
        stack.start("memory", "ingestion", settings=voyage.environment(model))
        eventually(lambda: status(stack)["figures"]["vector_backlog"] >= len(notes))
        notes.append(f"Saved under {model}")
        project.owner.memory_save(text=notes[-1])
        assert sorted(found(project, "saved")) == sorted(notes)
        assert found(project, "saved under", without=["keyword"]) == []

        released.set()
        for note in notes:
            await_by_vector(project, note, note)
