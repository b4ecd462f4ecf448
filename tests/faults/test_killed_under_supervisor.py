"""Kill -9 each service and the bus during traffic. What was acknowledged must be there afterwards, once."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.local_stack import LocalHome
from tests.support.waiting import eventually


def test_every_acknowledged_message_and_note_survives_once(tmp_path):
    with LocalHome(tmp_path, TEAMGRAPH_EMBEDDER="none") as home, ThreadPoolExecutor() as pool:
        home.cli("up", "--detach")
        dev, rev = home.agent("dev"), home.agent("rev")
        messages, notes, finished = {}, {}, threading.Event()

        def keep_writing(operation, acknowledged, **arguments):
            for number in itertools.count():
                text = f"entry{number}x"
                acknowledged[text] = dev.client.call(operation, {"text": text, **arguments}, retry_for_s=120)["id"]
                if finished.wait(0.05):
                    return

        def await_traffic():
            counts = len(messages), len(notes)
            eventually(lambda: len(messages) > counts[0] + 1 and len(notes) > counts[1] + 1)

        writers = [pool.submit(keep_writing, "message_send", messages, to="rev")]
        writers.append(pool.submit(keep_writing, "memory_save", notes))
        try:
            processes = home.processes()
            for name in sorted(processes.keys() - {"supervisor"}):
                await_traffic()
                processes[name].kill()
            await_traffic()
            eventually(lambda: dev.status()["ready"])
        finally:
            finished.set()
        for writer in writers:
            writer.result()

        assert {each["name"]: each["restarts"] for each in home.status()["processes"]} == {
            name: int(name != "supervisor") for name in processes
        }
        received, last = [], 0
        while batch := rev.message_wait(after=last, timeout_s=0)["messages"]:
            received += [(message["text"], message["id"]) for message in batch]
            last = batch[-1]["id"]
        assert messages and notes and received == list(messages.items())
        for text, id in notes.items():
            assert [hit["id"] for hit in rev.memory_search(query=text)["hits"] if hit["text"] == text] == [id]
