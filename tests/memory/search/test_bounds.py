"""What a caller may not read has no effect on what they find."""

import pytest

from teamgraph_core.errors import Forbidden
from tests.support.indexing import indexed
from tests.support.searching import await_vectors, search, turns

FILES = {
    "pay/refund.py": "def refund(order):\n    return -order.total\n",
    "pay/ledger.py": "from pay.refund import refund\n\ndef book(order):\n    return refund(order)\n",
    "web/page.py": "def page():\n    return 'Ask for a refund of your order'\n",
}
QUERIES = ("refund an order", "What did Mira say about the late refund?", "ledger", "zeppelin")


def test_another_lane_moves_no_hit_score_or_share(each_store):
    project = indexed(each_store, FILES)
    outsider, insider = project.agent("outsider"), project.agent("insider")
    first = outsider.memory_save(title="Refunds", text="A refund takes a day")["id"]
    second = outsider.memory_save(text="Orders ship on Monday")["id"]
    outsider.transcript_ingest(session="s", turns=turns("Is the refund late?", "Mira says so"))
    await_vectors(outsider)

    def seen(api):
        return [
            [(hit["id"], hit["score"], hit["signals"]) for hit in api.memory_search(query=query, explain=True)["hits"]]
            for query in QUERIES
        ]

    before = seen(outsider)
    secret = {"lane": "private"}
    insider.memory_save(text="zeppelin refund " * 90, links=[first, second], cites=["web/page.py"], **secret)
    insider.memory_save(text="See [[Refunds]] on the ledger", **secret)
    said = turns("The late refund is in pay/ledger.py", "An order for a zeppelin", speakers=["Mira"])
    insider.transcript_ingest(session="s", turns=said, **secret)
    insider.activity_record(session="s", edited=["web/page.py", "pay/refund.py"], read=["pay/ledger.py"], **secret)
    await_vectors(insider)

    assert seen(outsider) == before
    assert before and all(theirs != ours for theirs, ours in zip(seen(insider), before, strict=True))
    assert outsider.memory_recall(prompt="zeppelin")["hits"] == []
    with pytest.raises(Forbidden):
        outsider.memory_search(query="zeppelin", lanes=["private:insider"])


def test_a_role_finds_only_the_code_that_it_may_read(wordy):
    agent = indexed(wordy, FILES, 'roles.web.paths.read = ["web/**"]').agent("web", "web")
    assert search(agent, "refund", "path") == ["web/page.py"]
    assert search(agent, "ledger") == []


def test_projects_are_kept_apart(wordy, agent):
    agent.memory_save(text="The zeppelin leaves at noon")
    assert search(agent, "zeppelin")
    assert search(wordy.project().agent("dev"), "zeppelin") == []
