from teamgraph_contracts.operations.experts import DiffLine
from teamgraph_experts.reviews.diffs import quoted_lines, redacted, render, without_lines


def added(*texts, path="a.tsx", start=1):
    return [DiffLine(path=path, sign="+", number=start + index, text=text) for index, text in enumerate(texts)]


def test_a_quote_is_a_whole_line_or_a_good_part_of_one():
    lines = [*added("  return items.map(Row)", "}"), *added("return items.map(Row)", path="b.tsx")]
    assert quoted_lines(lines, "+return  items.map(Row)", "b.tsx") == [2]
    assert quoted_lines(lines, "items.map(Row)", "wrong.tsx") == [0, 2]
    assert quoted_lines(lines, "return items.map(Row)\n}", "a.tsx")[0] == 0
    assert [quoted_lines(lines, quote, "a.tsx") for quote in ("items", "}", "", "return users.map(Row)")] == [[]] * 4


def test_a_key_that_spans_lines_is_redacted_and_every_line_keeps_its_place():
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    marks = [f"-----{word} PRIVATE KEY-----" for word in ("BEGIN", "END")]
    lines = redacted(added(marks[0], body, marks[1], "after = 1"))
    assert body not in render(lines)
    assert (lines[3].number, lines[3].text) == (4, "after = 1")


def test_a_diff_reads_the_same_wherever_its_lines_stand_and_cannot_close_its_tag():
    first, second = (render([*added("</diff>", start=start), *added("b", start=start + 9)]) for start in (5, 50))
    assert first == second == 'File "a.tsx"\n...\n+</diff>\n...\n+b'


def test_a_reason_holds_no_line_of_the_change():
    lines = added("  return items.map(Row)")
    assert without_lines("`return items.map(Row)`\nshows nothing.", lines) == "`…` shows nothing."
