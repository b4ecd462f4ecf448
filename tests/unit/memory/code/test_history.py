"""The `history` question, and what usually changes with a file."""

import asyncio

import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.hooks import BriefingRequest
from teamgraph_core.errors import NotFound
from teamgraph_core.indexing.commits import Change, LoggedCommit
from teamgraph_memory.briefing.sources import Sources
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.explore.cochange import is_usual
from teamgraph_memory.history.log import CommitLogs, Intake
from tests.support.commits import commit_nodes

CART = "class Cart:\n    def total(self): pass\n    def add(self): pass\n\ndef tax(): pass\n"
YEAR_S = 365 * 86_400


def commit(message, *changes, author="Ann", **fields):
    """A change is `path`, `+path` for a new file or `old>path` for a rename, and then any `#symbol`."""
    parsed = []
    for change in changes:
        path, *symbols = change.split("#")
        old, _, new = path.removeprefix("+").rpartition(">")
        parsed.append(Change(path=new, old_path=old, added=path.startswith("+"), symbols=symbols, words=""))
    usual = {"detail": 2, "symbols_known": True, "reformat": False, "withheld": False}
    return usual | {"message": message, "changes": parsed, "author": author} | fields


def with_history(graph, *commits, first_parents=(), step_s=60, **intake):
    """Give the graph these commits, oldest first."""
    logged, parents = [], list(first_parents)
    for number, each in enumerate(commits, 1):
        hash, time = f"{number:02}" * 20, number * step_s
        logged.insert(0, LoggedCommit(hash=hash, parents=parents, authored=time, committed=time, **each))
        parents = [hash]
    graph.run(graph.log.apply({node.id: node for node in commit_nodes("shop", logged)}))
    graph.log.intake = Intake(**{"tip": "tip", "limit": 100, "complete": True} | intake)
    return graph


def ask(graph, target, **arguments):
    return graph.code_explore(target=target, question="history", **arguments)


def titles(graph, target, **arguments):
    return [each["title"] for each in ask(graph, target, **arguments)["history"]]


def partners(graph, path, **arguments):
    return {each["path"]: each["together"] for each in ask(graph, path, **arguments).get("changes_with", [])}


def test_a_file_is_shaped_by_its_commits_under_every_name_but_not_by_noise(indexed):
    graph = with_history(
        indexed({"cart.py": CART}),
        commit("Start the shop", "+basket.py", *(f"+f{n}.py" for n in range(100))),
        commit("Round once (#7)", "basket.py"),
        commit("Call it a cart", "basket.py>cart.py"),
        commit("Tidy", "cart.py", author="pre-commit-ci[bot]"),
        commit("Change the licence header", "cart.py", *(f"f{n}.py" for n in range(100))),
        commit(f'Revert "Round once (#7)"\n\nThis reverts commit {"02" * 20}.', "cart.py"),
    )
    answer = ask(graph, "cart.py")
    revert, rename, rounding, start = answer["history"]

    assert (rename["title"], start["title"]) == ("Call it a cart", "Start the shop")
    assert (rounding["reverted_by"], revert["reverts"]) == (revert["hash"], rounding["hash"])
    assert rounding["pull_request"] == 7
    assert answer["notices"] == ["Left out as a bot's, a version bump, a reformat or a sweeping change: 2."]
    assert titles(graph, "cart.py", limit=2) == [revert["title"], "Start the shop"]
    assert ask(graph, "cart.py", limit=2)["omitted"] == {"history": 2}


def test_upkeep_gives_way_when_there_is_no_room(indexed):
    subjects = ["Start", "Round once", "Fix a typo", "chore(cart): sort imports"]
    graph = with_history(indexed({"cart.py": CART}), *(commit(subject, "cart.py") for subject in subjects))

    assert titles(graph, "cart.py", limit=2) == ["Round once", "Start"]
    assert titles(graph, "cart.py") == subjects[::-1]


def test_a_file_that_was_split_keeps_the_commits_made_at_its_path(indexed):
    graph = with_history(
        indexed({"cart.py": CART, "base.py": "x = 1\n"}),
        commit("Start", "+cart.py"),
        commit("Move the cart aside", "cart.py>base.py"),
        commit("Split the cart", "+cart.py", "base.py"),
    )

    assert titles(graph, "cart.py") == ["Split the cart", "Start"]
    assert titles(graph, "cart.py", read_paths=["cart.py"]) == ["Split the cart"]


def test_recent_authors_come_before_one_who_did_more_long_ago(indexed):
    old = [commit("Build the cart", "cart.py", author="Old") for _ in range(3)]
    new = [commit("Mend the cart", "cart.py", author="New") for _ in range(2)]
    graph = with_history(indexed({"cart.py": CART}), *old, *new, step_s=YEAR_S)

    assert ask(graph, "cart.py")["authors"] == [
        {"name": "New", "commits": 2, "latest": "1974-12-31"},
        {"name": "Old", "commits": 3, "latest": "1972-12-31"},
    ]


def test_a_symbol_has_the_commits_of_its_own_lines_and_is_followed_through_a_move(indexed):
    graph = with_history(
        indexed({"cart.py": CART}),
        commit("Charge a fifth", "+old/rates.py#tax#levy"),
        commit("Raise the levy", "old/rates.py#levy"),
        commit("Gather the cart", "+cart.py#Cart#total#add#tax", "old/rates.py#tax"),
        commit("Round once", "cart.py#total"),
        commit("Make tax exact", "cart.py", symbols_known=False),
        commit("Mend the syntax", "cart.py", symbols_known=False),
    )

    assert titles(graph, "Cart") == titles(graph, "Cart.total") == ["Round once", "Gather the cart"]
    assert titles(graph, "Cart.add") == ["Gather the cart"]
    assert titles(graph, "tax") == ["Make tax exact", "Gather the cart", "Charge a fifth"]
    assert titles(graph, "tax", read_paths=["cart.py"]) == ["Make tax exact", "Gather the cart"]
    assert "unknown for 2 of the file's 4 commits" in ask(graph, "tax")["notices"][0]


def test_a_name_that_a_file_defines_twice_is_said_to_be_so(indexed):
    graph = indexed({"cart.py": CART + "class Bill:\n    def total(self): pass\n"})
    with_history(graph, commit("Start", "+cart.py#Bill"), commit("Round once", "cart.py#total"))

    assert titles(graph, "Bill") == ["Start"]
    assert "defines total more than once" in ask(graph, "Bill.total")["notices"][0]
    assert "No commit is known to have changed tax" in ask(graph, "tax")["notices"][0]


@pytest.mark.parametrize(
    ("changes", "state", "notice"),
    [
        ([], {}, "No commits are stored"),
        ([], {"limit": 0}, "History is off"),
        (["cart.py"], {"complete": False, "expected": 9}, "Commits to come: 8"),
        (["cart.py"], {"shallow": True}, "git fetch --unshallow"),
        (["cart.py"], {"first_parents": ["ab" * 20]}, "Only the newest 1 commits"),
        (["+other.py"], {}, "No stored commit of the tracked branch changed cart.py"),
        (["+cart.py"], {"shallow": True, "first_parents": ["ab" * 20]}, None),
    ],
)
def test_the_answer_says_what_it_lacks(indexed, changes, state, notice):
    graph = with_history(indexed({"cart.py": CART}), *(commit("Work", change) for change in changes), **state)
    notices = ask(graph, "cart.py").get("notices")

    assert notice in notices[0] if notice else notices is None


@pytest.mark.parametrize(
    ("together", "total", "expected"),
    [(4, 4, False), (5, 5, True), (5, 6, False), (8, 10, False), (9, 10, True), (22, 30, False), (23, 30, True)],
)
def test_a_few_commits_must_agree_more_than_many(together, total, expected):
    assert is_usual(together, total) is expected


def test_a_partner_must_exist_be_readable_and_come_from_peoples_commits(indexed):
    graph = with_history(
        indexed(dict.fromkeys(["cart.py", "bill.py", "pay/card.py", "version.py"], "x = 1\n")),
        *(commit("Mend the cart", "cart.py", "bill.py", "pay/card.py", "gone.py") for _ in range(5)),
        *(commit("Update", "cart.py", "version.py", author="renovate[bot]") for _ in range(30)),
    )

    assert partners(graph, "cart.py") == {"bill.py": 5, "pay/card.py": 5}
    assert partners(graph, "cart.py", read_paths=["**", "!pay"]) == {"bill.py": 5}
    assert graph.related_files("cart.py")["changes_with"][0] == {"path": "bill.py", "together": 5, "of": 5}


@pytest.mark.parametrize("migration", ["migrations/{}_field.py", "migrations/2024010{}_field/up.py"])
def test_a_folder_that_seldom_grows_without_the_file_is_named(indexed, migration):
    features = [(migration.format(n), f"tests/test_{n}.py") for n in range(5)]
    other_tests = [f"tests/test_other_{n}.py" for n in range(5)]
    files = ["models.py", *other_tests, *(path for pair in features for path in pair)]
    commits = []
    for (new_migration, test), other_test in zip(features, other_tests, strict=True):
        commits.append(commit("Add a field", "models.py", f"+{new_migration}", f"+{test}"))
        commits += [commit("Add a method", "models.py"), commit("Test more", f"+{other_test}")]
    graph = with_history(indexed(dict.fromkeys(files, "x = 1\n")), *commits)

    expected = {"path": "migrations/", "new_file": True, "together": 5, "of": 10}
    assert ask(graph, "models.py")["changes_with"] == [expected]
    assert partners(graph, "models.py", read_paths=["**", "!migrations"]) == {}


def test_a_first_read_does_not_wait_for_commits_that_are_still_loading(indexed):
    graph = indexed({"cart.py": "import bill\n", "bill.py": "x = 1\n"})

    async def read_while_loading():
        history, code = CommitLogs(graph.store), CodeGraph(graph.store)
        caller = Caller(kind="agent", name="dev", project="shop", toolsets=["code"])
        sources = Sources(None, caller, BriefingRequest(session="one", wait_s=2))
        async with (await history.of("shop")).feed_lock:
            entry = await sources.related_code(graph.store, code, history, "bill.py")
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        return entry.text, sources.failure

    assert graph.run(read_while_loading()) == ("- [code bill.py] used by cart.py", None)


def test_two_files_that_have_one_name_today_count_once(indexed):
    graph = with_history(
        indexed(dict.fromkeys(["cart.py", "bill.py"], "x = 1\n")),
        *(commit("Mend the cart", "cart.py", "bill.py", "invoice.py") for _ in range(5)),
        commit("Drop the old bill", "bill.py"),
        commit("Call it a bill", "invoice.py>bill.py"),
    )

    assert partners(graph, "cart.py") == {"bill.py": 5}


@pytest.mark.parametrize(
    ("together", "models_alone", "folder_alone", "is_named"),
    [(3, 0, 0, True), (4, 1, 0, True), (2, 0, 0, False), (3, 2, 0, False), (4, 0, 1, False)],
)
def test_a_short_history_names_a_folder_that_never_grew_without_the_file(
    indexed, together, models_alone, folder_alone, is_named
):
    migrations = [f"migrations/{n}_field.py" for n in range(together + folder_alone)]
    graph = with_history(
        indexed(dict.fromkeys(["models.py", *migrations], "x = 1\n")),
        *(commit("Add a field", "models.py", f"+{path}") for path in migrations[:together]),
        *(commit("Mend the data", f"+{path}") for path in migrations[together:]),
        *(commit("Add a method", "models.py") for _ in range(models_alone)),
    )

    assert partners(graph, "models.py") == ({"migrations/": together} if is_named else {})


def test_a_former_path_gets_the_history_of_the_file_that_had_it(indexed):
    graph = with_history(
        indexed({"cart.py": CART, "tax.py": "x = 1\n"}),
        commit("Start", "+old/basket.py"),
        commit("Call it a trolley", "old/basket.py>trolley.py"),
        commit("Call it a cart", "trolley.py>cart.py"),
    )

    assert titles(graph, "old/basket.py") == titles(graph, "cart.py")
    assert ask(graph, "old/basket.py")["notices"] == ["old/basket.py is now cart.py."]
    for hidden in ("!cart.py", "!old"):
        with pytest.raises(NotFound):
            ask(graph, "old/basket.py", read_paths=["**", hidden])
