"""Whatever is typed or pasted is text to look for."""

import pytest

from tests.unit.search.indexes import index_of, note, ranked

CONFIG = "Call load_cfg once, before the workers start"
PATHS = r"The entry point moved from D:\svc\pay\main.py to src/pay/main.py"
OPERATORS = "The parser reads NEAR and AND as a title"
PAYMENTS, RETRY = "支付回调需要幂等处理", "修复retry逻辑"
FOREIGN = "Die Rückerstattung läuft über das Café"
HEADERS = "parseHTTPHeader drops folded lines"
INDEX = index_of([note(text, text) for text in (CONFIG, PATHS, OPERATORS, PAYMENTS, RETRY, FOREIGN, HEADERS)])


def search(query):
    return list(ranked(INDEX, query))


@pytest.mark.parametrize(
    ("query", "text"),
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
def test_a_query_finds_its_note(query, text):
    assert search(query)[0] == text


@pytest.mark.parametrize("query", ['"open', "*", "_", "\\", "[[", "\x00", "🙂", "x" * 5000, "31 February 2024"])
def test_a_query_that_matches_nothing_is_no_error(query):
    assert search(query) == []


def test_function_words_alone_are_looked_for():
    assert set(search("the of")) == {CONFIG, PATHS, OPERATORS}


def test_the_question_after_a_long_paste_is_answered():
    paste = " ".join(f"noise{number}x" for number in range(5000))
    assert search(f"{paste}\nWhere is load_cfg called?")[0] == CONFIG
