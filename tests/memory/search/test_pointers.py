"""Pointers in a whole recall. tests/unit/search has the rules for one chunk."""

from teamgraph_contracts.operations.search import Hit
from teamgraph_memory.briefing.wording import format_hit
from tests.support.indexing import indexed


def test_a_long_function_is_one_place_and_a_long_note_leaves_room_for_it(wordy):
    body = "    ledger.reconcile(overdrawn_accounts, nightly_batch)\n" * 100
    agent = indexed(wordy, {"pay.py": f"import ledger\n\n\ndef settle(batch):\n{body}"}).agent("dev")
    agent.memory_save(text="The ledger must reconcile overdrawn accounts in the nightly batch. " * 200)
    hits = agent.memory_recall(prompt="the ledger fails to reconcile overdrawn accounts in the nightly batch")["hits"]
    code, note = sorted(hits, key=lambda each: each["kind"])
    assert "def settle(batch)" in format_hit(Hit(**code))
    assert note["cut"] and len(note["text"]) < 1200
