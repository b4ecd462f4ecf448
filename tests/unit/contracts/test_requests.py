import pytest

from teamgraph_contracts.operations.notes import MemorySave
from teamgraph_contracts.operations.search import MemorySearch
from teamgraph_core.errors import Invalid


@pytest.mark.parametrize("tags", [["pay"], '["pay"]', "pay"])
def test_a_list_is_understood_however_it_is_wrapped(tags):
    assert MemorySave.parse({"text": "x", "tags": tags}).tags == ["pay"]


def test_numbers_and_objects_sent_as_strings_are_understood_and_text_stays_text():
    assert MemorySearch.parse({"query": "x", "limit": "5"}).limit == 5
    saved = MemorySave.parse({"text": 12, "title": [1], "links": '[{"to": "a", "label": "b"}]', "lane": None})
    assert (saved.text, saved.title, saved.links[0].label) == ("12", "[1]", "b")


def test_a_misspelt_value_lists_the_valid_ones():
    with pytest.raises(Invalid, match=r"kinds.*'decision'"):
        MemorySearch.parse({"query": "x", "kinds": "decison"})
