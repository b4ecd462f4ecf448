from datetime import UTC, datetime, timedelta

from teamgraph_contracts.operations.maintenance import Cycle, Findings, Step
from teamgraph_maintenance.cycle.history import CYCLES_KEPT, CycleHistory, with_findings
from teamgraph_maintenance.cycle.steps import TASKS

OPENED = datetime(2030, 1, 1, tzinfo=UTC)
EMPTY = CycleHistory(opened=OPENED)


def test_requests_join_a_queued_cycle_and_not_a_running_one():
    history = EMPTY.with_request("due", None).with_request("first", "ann").with_request("second", "bob")
    assert history.cycles == [Cycle(number=1, requested_by="ann")]
    history = history.with_cycle(Cycle(number=1, state="running")).with_request("third", "bob")
    assert history.requests == {"due": 1, "first": 1, "second": 1, "third": 2}
    assert history.under_way.number == 1


def test_a_retried_request_queues_nothing():
    history = EMPTY.with_request("key", "ann").with_cycle(Cycle(number=1, state="finished"))
    assert history.with_request("key", "ann") == history


def test_the_next_cycle_is_due_an_interval_after_the_last_one_finished():
    hour = timedelta(hours=1)
    history = EMPTY.with_cycle(Cycle(number=1, state="finished", finished=OPENED + hour))
    assert (EMPTY.next_due(3600), history.next_due(3600)) == (OPENED + hour, OPENED + 2 * hour)
    assert history.next_due(0) is None


def test_only_the_latest_cycles_are_kept():
    history = EMPTY
    for number in range(1, CYCLES_KEPT + 2):
        history = history.with_cycle(Cycle(number=number, state="finished"))
    assert (history.cycle(1), len(history.cycles)) == (None, CYCLES_KEPT)


def test_findings_add_up_without_zeros_or_repeats():
    findings = Findings(changed={"files_removed": 2, "links": 0}, problems=["Broken."])
    step = with_findings(with_findings(Step(name="clean_up"), findings, 1), findings, 0.5)
    assert step == Step(name="clean_up", changed={"files_removed": 4}, problems=["Broken."], seconds=1.5)


def test_the_task_names_that_checkpoints_store_are_all_still_known():
    stored = (
        "files drop_files leftovers activity receipts expire_history reindex link_pending links mentions secrets "
        "redact_history entries orphans vectors await_vectors store check_index quality list_dead_letters probe"
    )
    assert set(stored.split()) <= {task.name for task in TASKS}
