import json

import pytest

from teamgraph_memory.conversations.text import strip_injected, windows

RECALLED = "<teamgraph-context>\nnote: Invoices round half-even\n</teamgraph-context>"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        (f"Before {RECALLED}after", "Before after"),
        (f"{RECALLED}\nBetween\n{RECALLED}", "Between"),
        (RECALLED.replace("\n", "\r\n") + "Windows", "Windows"),
        (RECALLED.replace("<", "&lt;").replace(">", "&gt;") + "Escaped", "Escaped"),
        (json.dumps(RECALLED).strip('"').replace("<", "\\u003c").replace(">", "\\u003e") + "JSON", "JSON"),
        (f"Cut short\n{RECALLED[:40]}", "Cut short"),
        (f"What is <teamgraph-context> for?\n{RECALLED}", "What is <teamgraph-context> for?"),
    ],
)
def test_recalled_text_is_removed(sent, kept):
    assert strip_injected(sent) == kept


def test_text_without_spaces_is_cut_into_windows_too():
    assert [len(window) for window in windows("支付回调" * 500)] == [1024, 1024, 208]
