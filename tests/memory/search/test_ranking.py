"""Each signal finds, or puts first, something that the others would not."""

import pytest

from tests.support.indexing import indexed
from tests.support.searching import await_vectors, search, turns

FILES = {
    "shop/tax.py": "class TaxTable:\n    def rate(self, country):\n        return self.rates[country]\n",
    "shop/__init__.py": "from shop.tax import TaxTable\n\n__all__ = ['TaxTable']\n",
    "shop/cart.py": "from shop.tax import TaxTable\n\ndef total(t: TaxTable) -> TaxTable:\n    return TaxTable()\n",
    "shop/auth.py": "def check(user, password):\n    return user.hash == digest(password)\n",
    "shop/mail.py": "def deliver(letter):\n    smtp.send(letter)\n",
    "tests/test_tax.py": "from shop.tax import TaxTable\n\ndef test_rate():\n    assert TaxTable().rate('country')\n",
}


@pytest.fixture(scope="module")
def coder(wordy):
    return indexed(wordy, FILES).agent("dev")


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("TaxTable", "shop/tax.py"),
        ("shop.tax.TaxTable.rate", "shop/tax.py"),
        ("tax rate of a country", "shop/tax.py"),
        ("test of the tax rate", "tests/test_tax.py"),
        ("What does cart.py do with TaxTable?", "shop/cart.py"),
    ],
)
def test_the_code_that_is_asked_for_comes_first(coder, query, path):
    assert search(coder, query, "path")[0] == path


def test_one_search_finds_code_notes_and_turns_by_meaning(each_store):
    agent = indexed(each_store, FILES).agent("dev")
    agent.memory_save(text="The office puppy needs a walk at noon")
    agent.transcript_ingest(session="s", turns=turns("My automobile broke down on the motorway"))
    await_vectors(agent)
    for query, kind in {"dog": "note", "car trouble": "conversation", "verify login credentials": "code"}.items():
        assert search(agent, query, "kind")[0] == kind
        assert search(agent, query, without=["vector"]) == []
    result = agent.tool("memory_search", query="TaxTable", limit="1", kinds="code")
    assert "shop/tax.py" in result.content[0].text


def test_an_answer_is_found_by_the_words_of_its_question(agent):
    filler = ["Nothing new here"] * 5
    said = turns(
        *filler, "Which port does staging use?", "It is 8443, behind the proxy", *filler, speakers=["Ana", "Ben"]
    )
    agent.transcript_ingest(session="s", turns=said)
    assert "t6" in search(agent, "staging port", "turn", limit=2)
    assert search(agent, "staging port", "turn", without=["graph", "pagerank"]) == ["t5"]


def test_a_question_may_name_the_speaker_or_the_date(agent):
    for speaker, day in (("Ana", "2024-03-05"), ("Ben", "2024-07-20")):
        agent.transcript_ingest(session=speaker, turns=turns("I deployed the gateway", speakers=[speaker], time=day))
    assert search(agent, "What did Ana deploy?", "speaker")[0] == "Ana"
    assert search(agent, "What did Ben deploy?", "speaker")[0] == "Ben"
    assert search(agent, "What was deployed on 5 March 2024?", "speaker")[0] == "Ana"
    assert search(agent, "What was deployed in 2024-07?", "speaker")[0] == "Ben"


def test_links_and_citations_lead_to_entries_that_share_no_word_with_the_query(wordy):
    agent = indexed(wordy, FILES).agent("dev")
    linked = agent.memory_save(title="Vendor", text="Acme bills us monthly")["id"]
    agent.memory_save(text="The zeppelin is rented, see [[Vendor]]")
    citing = agent.memory_save(text="Fragile: ask Ana first", cites=["shop/mail.py"])["id"]
    for query, note in {"zeppelin": linked, "smtp": citing}.items():
        assert note in search(agent, query, "id")
        assert note not in search(agent, query, "id", without=["graph", "pagerank"])


@pytest.mark.parametrize(
    ("query", "winner", "rival"),
    [
        ("authentication token", ("auth.py", "token = 1"), ("misc.py", "token = 1")),
        ("rate limit", ("a.py", "x = RateLimit, other"), ("b.py", "x = LimitRate, other")),
        ("retry", ("z/b.py", "retry = 1"), ("examples/b.py", "retry = 1")),
    ],
)
def test_of_two_files_with_the_same_words_the_likelier_leads_clearly(wordy, query, winner, rival):
    first, second = indexed(wordy, dict([winner, rival])).agent("dev").memory_search(query=query)["hits"]
    assert first["path"] == winner[0]
    assert first["score"] > 1.05 * second["score"]


def test_the_file_that_the_best_match_calls_leads_its_equal(wordy):
    helpers = dict.fromkeys(["one.py", "two.py"], "def pack(order):\n    return order\n")
    for name in ("one", "two"):
        caller = f"import {name}\n\ndef ship_order(order):\n    {name}.pack(order)\n"
        agent = indexed(wordy, helpers | {"ship.py": caller}).agent("dev")
        assert search(agent, "ship an order", "path", without=["pagerank"])[:2] == ["ship.py", f"{name}.py"]


def test_a_file_that_agents_work_on_leads_its_equal(wordy):
    twins = dict.fromkeys(["one/util.py", "two/util.py"], "def slugify(text):\n    return text.lower()\n")
    for path in twins:
        agent = indexed(wordy, twins).agent("dev")
        agent.activity_record(session="s", edited=[path])
        assert search(agent, "slugify", "path")[0] == path
