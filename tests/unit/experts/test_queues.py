import time

from teamgraph_experts.questions.queues import ExpertQueue


def test_a_queue_is_stored_as_the_first_release_stored_it():
    stored = {"queue": ["q-1"], "unmailed": ["q-0"], "holder": "other", "held_until": time.time() + 600}
    state = ExpertQueue.model_validate(stored)
    assert state.is_held
    assert state.replace(holder="", until=0).to_wire() == stored | {"holder": "", "held_until": 0}
