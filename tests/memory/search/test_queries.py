"""Whatever is typed or pasted is text to look for."""

import pytest

from teamgraph_core.errors import Invalid, TooLarge
from tests.support.searching import search

CONFIG = "Call load_cfg once, before the workers start"
PATHS = r"The entry point moved from D:\svc\pay\main.py to src/pay/main.py"
OPERATORS = "The parser reads NEAR and AND as a title"
PAYMENTS, RETRY = "支付回调需要幂等处理", "修复retry逻辑"
FOREIGN = "Die Rückerstattung läuft über das Café"
HEADERS = "parseHTTPHeader drops folded lines"


@pytest.fixture(scope="module")
def reader(wordy):
    agent = wordy.project().agent("dev")
    for text in (CONFIG, PATHS, OPERATORS, PAYMENTS, RETRY, FOREIGN, HEADERS):
        agent.memory_save(text=text)
    return agent


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("`load_cfg`", CONFIG),
        ("loadCfg()", CONFIG),
        ("starting a worker", CONFIG),
        ("a AND", OPERATORS),
        ("NEAR(", OPERATORS),
        ("title:x", OPERATORS),
        ("-parser", OPERATORS),
        (r"D:\svc\pay\main.py", PATHS),
        ("src/pay/main.py", PATHS),
        ("幂等", PAYMENTS),
        ("支付回调", PAYMENTS),
        ("retry", RETRY),
        ("ｒｅｔｒｙ", RETRY),
        ("RUCKERSTATTUNG", FOREIGN),
        ("cafe\u0301", FOREIGN),
        ("http header", HEADERS),
    ],
)
def test_a_query_finds_its_note_unchanged(reader, query, note):
    assert search(reader, query)[0] == note


@pytest.mark.parametrize("query", ['"open', "*", "_", "\\", "[[", "\x00", "🙂", "x" * 5000, "31 February 2024"])
def test_a_query_that_matches_nothing_is_no_error(reader, query):
    assert search(reader, query) == []


def test_function_words_alone_are_looked_for(reader):
    assert set(search(reader, "the of")) == {CONFIG, PATHS, OPERATORS}


def test_the_question_after_a_long_paste_is_answered(reader):
    paste = " ".join(f"noise{number}x" for number in range(5000))
    assert search(reader, f"{paste}\nWhere is load_cfg called?")[0] == CONFIG


def test_the_reply_says_that_meaning_was_not_searched(reader):
    assert "embedder is off" in reader.memory_search(query="workers")["notices"][0]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"query": " "}, "must not be empty"),
        ({"query": "x" * 200_001}, "200000"),
        ({"kinds": ["decison"]}, "decision"),
        ({"lanes": ["shraed"]}, "shared"),
        ({"limit": 101}, "100"),
        ({"as_of": "last Tuesday"}, "ISO 8601"),
        ({"since": "2025-02-01", "until": "2025-01-01"}, "swap"),
        ({"without": ["keyword", "vector"]}, "keep keyword or vector"),
    ],
)
def test_a_wrong_argument_is_an_error_that_names_the_fix(reader, arguments, advice):
    with pytest.raises((Invalid, TooLarge), match=advice):
        reader.memory_search(**{"query": "workers"} | arguments)
