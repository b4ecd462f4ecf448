"""Whatever is typed or pasted is text to look for."""

import pytest

from teamgraph_core.errors import Invalid, TooLarge
from tests.support.searching import search

TEXT = r"支付回调 moved from D:\svc\pay\main.py to the Café"


@pytest.fixture(scope="module")
def reader(wordy):
    agent = wordy.project().agent("dev")
    agent.memory_save(text=TEXT)
    return agent


def test_any_characters_pass_through_a_search_unchanged(reader):
    assert search(reader, '"支付 \x00 🙂 [[ * \\ ' + "noise " * 8000) == [TEXT]
    assert search(reader, "\x00") == []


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
