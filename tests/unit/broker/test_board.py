import pytest

from teamgraph_broker.board import claims, editing, views
from teamgraph_broker.board.records import TASKS
from teamgraph_contracts.operations.board import TaskAdd, TaskList, TaskUpdate
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound
from tests.unit.broker.world import OWNER, World

POLICY = """
[roles.lead]
orchestrator = true
[agents.lead]
[agents.ann]
skills = ["SQL"]
[agents.bob]
"""


class Board(World):
    def add(self, title, by="lead", **fields):
        return self.apply(editing.add, self.caller(by), TaskAdd(title=title, **fields), self.team)

    def update(self, by, id, **fields):
        return self.apply(editing.update, self.caller(by), TaskUpdate(id=id, **fields), self.team)

    def claim(self, by, id=None):
        caller = self.caller(by)
        task = self.read(TASKS.find, id) if id else self.read(claims.next_task, caller, self.policy)
        return self.apply(claims.claim, caller, task)

    def tasks(self, **filters):
        return self.read(views.listing, TaskList(**filters)).tasks


@pytest.fixture
def board():
    return Board(POLICY)


def test_only_the_holder_finishes_and_only_under_the_current_lease(board):
    id = board.add("Schema").id
    with pytest.raises(Conflict, match="Claim it first"):
        board.update("ann", id, status="done")
    first = board.claim("ann", id).lease
    for name in ("bob", "ann"):
        with pytest.raises(Conflict, match="held by ann"):
            board.claim(name, id)
    with pytest.raises(Conflict, match="held by ann"):
        board.update("lead", id, status="done")
    with pytest.raises(Forbidden, match="only add a note"):
        board.update("bob", id, assignee="bob")

    board.update("lead", id, status="todo")
    assert "no longer yours" in board.take_texts("ann")
    second = board.claim("ann", id).lease
    with pytest.raises(Conflict, match="has ended"):
        board.update("ann", id, status="done", lease=first)
    assert board.update("ann", id, status="done", lease=second).status == "done"


def test_cycles_and_unknown_references_are_refused_and_change_nothing(board):
    board.add("One")
    board.add("Two", depends_on=[1])
    board.add("Three", depends_on="2, ")
    for error, message, call in (
        (Invalid, "1 waits for 3 waits for 2 waits for 1", lambda: board.update("lead", 1, depends_on=[3])),
        (Invalid, "1 waits for 1", lambda: board.update("lead", 1, depends_on=[1])),
        (Invalid, "cycle", lambda: board.add("Part", parent=1, depends_on=[3])),
        (NotFound, "no task 4", lambda: board.add("Four", depends_on=[4])),
        (NotFound, "Did you mean 'sql'", lambda: board.add("Four", skill="sqll")),
        (Invalid, "Say what to change", lambda: board.update("lead", 1)),
    ):
        with pytest.raises(error, match=message):
            call()
    assert [task.depends_on for task in board.tasks()] == [None, [1], [2]]


def test_the_next_task_is_the_most_urgent_that_can_be_done_and_a_parent_comes_last(board):
    parent = board.add("Release", priority="high").id
    board.add("Tidy", priority="low", parent=parent)
    board.add("Tune a query", priority="high", skill="sql")
    board.add("Fix", parent=parent)
    assert board.claim("bob").title == "Fix"
    board.claim("bob", parent)
    with pytest.raises(Conflict, match="has the subtasks 2, 4"):
        board.update("bob", parent, status="done")
    assert board.claim("bob").title == "Tidy"
    with pytest.raises(NotFound, match="No task is ready for you"):
        board.claim("bob")


def test_work_for_a_skill_queues_behind_a_busy_agent_and_does_not_return_to_one_who_gave_it_back(board):
    board.online = {"ann", "bob"}
    assert board.add("Index", skill="SQL").assignee == "ann"
    assert "task_claim(id=1)" in board.take_texts("ann")
    assert "first idle agent" in board.add("Vacuum", skill="sql").note
    board.claim("ann", 1)
    board.update("ann", 1, status="done")
    assert "Vacuum" in board.take_texts("ann")
    assert board.take_mail("bob") == []
    board.claim("ann", 2)
    assert board.update("ann", 2, status="todo", note="Not on a live table").assignee is None
    assert "was put back: Not on a live table" in board.take_texts("lead")


def test_a_blocked_task_reaches_its_creator_and_a_person_can_change_anything(board):
    id = board.add("Migrate", by=OWNER, assignee="ann").id
    board.claim("ann", id)
    board.update("ann", id, status="blocked", note="No access to staging")
    assert "is blocked: No access to staging" in board.take_texts(OWNER)
    with pytest.raises(Forbidden, match="can cancel"):
        board.update("bob", id, status="cancelled")
    assert board.update(OWNER, id, assignee="bob").status == "todo"
    assert "Migrate" in board.take_texts("bob")
    board.update(OWNER, id, status="cancelled")
    assert board.tasks() == []
    assert [task.status for task in board.read(views.whole_board).tasks] == ["cancelled"]
    assert board.update(OWNER, id, status="todo").status == "todo"


def test_an_assignee_is_asked_again_once_a_dependency_that_came_later_is_closed(board):
    board.add("API", assignee="bob"), board.add("Schema")
    assert "Task 1 is ready for you" in board.take_texts("bob")
    board.update("lead", 1, depends_on=[2])
    assert board.open_requests("bob") == []
    board.update("lead", 2, status="cancelled")
    assert "Task 1 is ready for you" in board.take_texts("bob")

    board.update("lead", 2, status="todo")
    board.update("lead", 2, status="cancelled")
    assert "Task 1 is ready for you" in board.take_texts("bob")


def test_an_agent_is_busy_until_it_has_finished_every_task_that_it_holds(board):
    for title in ("One", "Two"):
        board.claim("ann", board.add(title).id)
    board.update("ann", 1, status="done")
    assert board.status_of("ann") == "busy"
    board.update("ann", 2, status="done")
    assert board.status_of("ann") == "idle"


def test_an_expired_lease_frees_only_what_was_claimed_before_the_cutoff(board):
    board.claim("ann", board.add("Old").id)
    board.advance(minutes=3)
    board.claim("ann", board.add("Just claimed").id)
    board.expired = {"ann"}
    board.apply(claims.expire, board.team)
    assert [(task.status, task.assignee) for task in board.tasks()] == [("todo", None), ("in_progress", "ann")]
    assert "Task 1 (Old) was put back, because ann went silent" in board.take_texts("lead")
