import pytest

from teamgraph_runtime.decoding import NotText, decode, source_text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", "café"),
        ("utf-8-sig", "café"),
        ("utf-16", "café"),
        ("utf-16-le", "café"),
        ("utf-16-be", "café"),
        ("cp1252", "Größe für café"),
        ("cp932", "請求書の合計金額を計算します。消費税は含まれません"),
        ("gbk", "计算总数"),
        ("gb18030", "支付回调需要幂等处理，否则会重复扣款"),
        ("cp1251", "Возвращает общую сумму заказа вместе с налогом"),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_a_file_reads_the_same_in_any_encoding(encoding, words):
    text = f"def total():\n    # {words}\n    return 1\n"

    assert source_text(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["", "a +AGE- b ~{ x ~}\n", "red = '\x1b[31m'\n", "BM é\n", "x" * 300_000 + "é", "a\r\nb\r"], ids=len
)
def test_utf8_is_read_exactly(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("stray", [b"\xff", b"\xe9", b"\x92", b"\xe2\x80"])
@pytest.mark.parametrize("words", ["café", "支付回调需要幂等处理", "Возвращает сумму"])
def test_a_stray_byte_spoils_no_line_of_ascii(words, stray):
    data = b"\n".join([b"first = 1", f"name = '{words}'".encode(), b"# it" + stray + b" is", b"last = 2"])

    lines = source_text(data).split("\n")

    assert (lines[0], lines[3]) == ("first = 1", "last = 2")


@pytest.mark.parametrize("data", [b"needle\0\1\2", bytes(range(256)), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"], ids=len)
def test_binary_data_is_not_source_text(data):
    with pytest.raises(NotText):
        source_text(data)
