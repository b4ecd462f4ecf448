"""Commits as hits: when they come, in which order, and what they leave untouched."""

from dataclasses import replace

import pytest

from teamgraph_memory.index.contents import IndexContents, Update
from teamgraph_memory.index.documents import EmbeddingModels
from teamgraph_memory.search.model import load_model
from teamgraph_memory.search.parsing import history
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.ranking.ranker import rank
from teamgraph_memory.search.retrieval.embedding import QueryEmbeddings
from teamgraph_memory.search.scope import IndexView, Scope
from teamgraph_memory.store.port import Edge, Node
from tests.unit.search.indexes import index_of, note

SOURCES = {
    "pay/refund.py": ("refund", "def refund(order): return round_down(order.total)  # refunds are rounded down"),
    "pay/ledger.py": ("book", "def book(order): ledger.append(order)"),
    "web/page.py": ("page", "def page(): return 'Ask for a refund of your order'"),
}
CODE, EDGES = [], []
for path, (name, text) in SOURCES.items():
    place = {"path": path, "start_line": 1, "end_line": 1}
    CODE += [
        Node(f"file {path}", "File", {"path": path}),
        Node(path, "Chunk", {"kind": "code", "text": text, **place}),
        Node(name, "Symbol", {"name": name, "qualified": name, **place}),
    ]
    EDGES += [Edge(path, "PART_OF", f"file {path}"), Edge(path, "DEFINES", name)]
    EDGES += [Edge(name, "DEFINED_IN", f"file {path}")]


def commit(id, text, *files, year=2020, **props):
    props = {"hash": id.encode().hex().ljust(40, "0"), "author": "Ana", "time": f"{year}-03-01T00:00:00+00:00"} | props
    return Node(id, "Commit", {"kind": "commit", "title": text, "text": text, "files": list(files), **props})


COMMITS = [
    commit("round", "Round refunds down, as the bank does", "pay/refund.py", year=2019, pull_request=12),
    commit("link", "Link to the form", "web/page.py", "pay/ledger.py", year=2021, issues=["SHOP-9"]),
    commit("drop", "Drop the voucher printer", "pay/voucher.py", year=2022, author="Mira"),
    commit("tidy", "Keep entries in order", "pay/ledger.py", year=2023),
]
INDEX = index_of([*CODE, *COMMITS], EDGES)


def scores(query, index=INDEX, *, limit=10, only_relevant=False, **scope):
    view = IndexView(index, Scope(partitions=["shop"], lanes=[], **scope))
    found = rank(load_model(), [view], Query.parse(query), QueryEmbeddings(), limit, (), only_relevant=only_relevant)
    return {entry.id: entry.score for entry in found}


def found(*arguments, **options):
    return list(scores(*arguments, **options))


@pytest.mark.parametrize(
    ("query", "asks"),
    [
        ("Why did we merge the contexts?", True),
        ("why does the client raise an error for an empty body", True),
        ("When was the retry limit introduced?", True),
        ("who last changed pay/ledger.py", True),
        ("Which commit removed the printer?", True),
        ("What is the reason for the second lock?", True),
        ("Why is my build failing?", False),
        ("why does the login crash?", False),
        ("why are thumbnails not showing", False),
        ("can you check why the legend loses its title", False),
        ("why doesn't the upload work", False),
        ("Why is the total wrong?\nHere is what I ran:\nshop total --all", False),
        ("Retry when the connection was reset", False),
        ("commit and push", False),
        ("how are refunds rounded", False),
    ],
)
def test_a_question_about_history_is_told_from_one_about_a_fault(query, asks):
    assert history.asks_about_history(Query.parse(query)) is asks


def test_a_question_about_history_gets_its_commit_first_and_the_code_too():
    first, *rest = found("Why are refunds rounded down?")
    assert first == "round"
    assert "pay/refund.py" in rest


@pytest.mark.parametrize("notes", [[], [note("note", "Parcels ship on Mondays")]])
def test_five_commits_lead_and_the_files_follow_however_well_either_matches(notes):
    repeats = [commit(f"again{number}", "Round refunds down", "pay/refund.py") for number in range(9)]
    hits = found("Why are refunds rounded down?", index_of([*CODE, *repeats, *notes], EDGES))
    assert hits[5:7] == ["pay/refund.py", "web/page.py"]


def test_a_commit_is_found_by_the_definition_that_it_changed():
    commits = [commit("other", "Second try", "pay/ledger.py"), commit("own", "Second try", "pay/ledger.py")]
    commits[1].props["symbols"] = ["0:book"]
    assert found("Why does book append?", index_of([*CODE, *commits], EDGES))[:2] == ["own", "other"]


def test_a_commit_is_found_by_the_words_that_it_added():
    commits = [commit(id, "Second try", "pay/ledger.py") for id in ("other", "own")]
    commits[0].props["words"], commits[1].props["words"] = ["0:def order"], ["0:append order"]
    assert found("Why does the ledger append?", index_of([*CODE, *commits], EDGES))[:2] == ["own", "other"]


def test_who_changed_a_file_is_answered_newest_first():
    assert found("who changed pay/ledger.py?")[:2] == ["tidy", "link"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("#12", "round"),
        ("what was PR 12 about", "round"),
        ("SHOP-9", "link"),
        (COMMITS[3].props["hash"], "tidy"),
        ("what did Mira change", "drop"),
        ("what changed in 2021", "link"),
    ],
)
def test_a_commit_is_found_by_its_number_hash_author_or_date(query, first):
    assert found(query)[0] == first


def test_any_other_search_gets_commits_only_behind_the_files_and_only_with_every_word():
    repeats = [commit(f"again{number}", "Refund", "pay/refund.py") for number in range(9)]
    hits = found("refund", index_of([*CODE, *COMMITS, *repeats], EDGES))
    assert set(hits[:2]) == {"pay/refund.py", "web/page.py"}
    assert len([each for each in hits if each not in SOURCES]) == 2
    assert set(found("refund an order")) <= SOURCES.keys()
    assert found("voucher printer") == ["drop"]


def test_a_query_that_is_a_commits_subject_gets_it_second():
    index = index_of([*CODE, commit("ask", "feat(web): ask for a refund of your order (#3)", "web/page.py")], EDGES)
    assert found("Ask for a refund of your order", index)[:2] == ["web/page.py", "ask"]
    assert found("ask for a refund", index)[-1] == "ask"


def test_a_note_that_answers_keeps_its_place_among_commits():
    repeats = [commit(f"again{number}", "Round refunds down", "pay/refund.py") for number in range(9)]
    index = index_of([*CODE, *repeats, note("reason", "Refunds are rounded down for the auditor")], EDGES)
    assert "reason" in found("Why are refunds rounded down?", index)[:3]


def test_recall_offers_one_commit_and_only_for_a_clear_question():
    def recalled(prompt):
        return [each for each in found(prompt, only_relevant=True) if each not in SOURCES]

    assert recalled("Why did we round refunds down?") == ["round"]
    unclear = ("why did you drop that?", "Why did we choose Postgres?", "why do printers jam", "what changed last")
    for prompt in ("Round refunds down, as the bank does", *unclear):
        assert recalled(prompt) == []


def test_filters_select_commits_by_their_files_and_dates():
    assert found("link printer entries", kinds=["commit"], path="web") == ["link"]
    assert found("link printer entries", kinds=["commit"], path="pay/voucher.py") == ["drop"]
    assert found("link printer entries", since="2022-01-01", until="2022-12-31") == ["drop"]
    assert found("link printer entries", kinds=["commit"], as_of="2021-12-31")[0] == "link"
    assert "tidy" not in found("link printer entries", kinds=["commit"], as_of="2021-12-31")
    assert set(found("Why are refunds rounded down?", kinds=["code"])) <= SOURCES.keys()


def test_a_file_rises_if_its_commits_speak_of_the_query_or_are_recent():
    def lead_of_ledger(*commits):
        found = scores("order total wrong", index_of([*CODE, *commits], EDGES), kinds=["code"])
        return found["pay/ledger.py"] / found["web/page.py"]

    page = commit("other", "Second try", "web/page.py")
    plain = lead_of_ledger(page, commit("ledger", "Second try", "pay/ledger.py"))
    assert lead_of_ledger(page, commit("ledger", "Fix a wrong total", "pay/ledger.py")) > plain
    assert lead_of_ledger(page, commit("ledger", "Second try", "pay/ledger.py", year=2024)) > plain


def test_the_words_of_commits_change_no_score_of_a_file_or_note():
    entries = [*CODE, note("note", "A refund of an order takes a day")]
    elsewhere = [commit(f"gone{number}", "Refund nothing " * number, "gone.py") for number in range(1, 30)]
    query = "refund of an order"
    assert scores(query, index_of([*entries, *elsewhere], EDGES)) == scores(query, index_of(entries, EDGES))


@pytest.mark.parametrize("query", ["Why link to the form?", "form link", "who changed pay/ledger.py", "refund", "#12"])
def test_files_that_a_role_may_not_read_move_no_hit_or_score(query):
    visible = [commit("link", "Link to the form", "web/page.py"), commit("ask", "Ask for a refund", "web/page.py")]
    hidden = {"symbols": ["2:refund"], "words": ["1:form link", "2:refund"]}
    with_hidden = [
        commit("link", "Link to the form", "web/page.py", "pay/ledger.py", "pay/refund.py", **hidden),
        visible[1],
        COMMITS[0],
        commit("form", "Form link for a refund", "pay/ledger.py", year=2030),
        commit("unknown", "Form link"),
    ]
    one, other = (index_of([*CODE, *commits], EDGES) for commits in (visible, with_hidden))
    assert scores(query, one, read_paths=["web/**"]) == scores(query, other, read_paths=["web/**"])
    assert scores(query, one) != scores(query, other)
    assert found(query, other, read_paths=["web/**"], kinds=["commit"], path="pay") == []


def test_the_index_follows_a_rename_and_a_removal_and_survives_a_snapshot():
    index = index_of([*CODE, *COMMITS], EDGES)
    renamed = replace(commit("drop", "Drop the voucher printer", "web/voucher.py"), version=2)
    index.apply(Update([renamed], ["link"], [], {}))
    for each in (index, IndexContents(EmbeddingModels(), index.to_arrays())):
        assert found("link printer", each, kinds=["commit"], path="web") == ["drop"]
        assert found("printer", each, kinds=["commit"], path="pay/voucher.py") == []
