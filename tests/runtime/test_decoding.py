import pytest

from teamgraph_core.text import decode
from teamgraph_experts.files.view import text_of
from teamgraph_runtime.decoding import decode_lines, source_text


@pytest.mark.parametrize("stray", [b"\xff", b"\xe9", b"\x92", b"\xe2\x80"])
@pytest.mark.parametrize("words", ["café", "支付回调需要幂等处理", "Возвращает сумму"])
@pytest.mark.parametrize("read", [source_text, decode_lines, decode, lambda data: text_of("a.py", data)])
def test_a_stray_byte_spoils_no_other_line(read, words, stray):
    line = f"name = '{words}'"

    lines = read(b"\n".join([line.encode(), b"# it" + stray + b" is", line.encode()])).split("\n")

    assert (lines[0], lines[2]) == (line, line)


@pytest.mark.parametrize(
    "text", ["", "a +AGE- b ~{ x ~}\n", "red = '\x1b[31m'\n", "BM é\n", "x" * 300_000 + "é"], ids=len
)
def test_utf8_is_read_exactly(text):
    assert source_text(text.encode()) == text


@pytest.mark.parametrize("stray", [b"\xff", b"\xe9", b"\x92"])
@pytest.mark.parametrize("words", ["café", "支付回调", "Возвращает сумму"])
def test_a_stray_byte_does_not_spoil_a_file_of_one_line(words, stray):
    half = f'"{words}",' * 10

    assert source_text(half.encode() + stray + half.encode()) == f"{half}\ufffd{half}"


def test_a_short_gbk_comment_is_read_as_chinese():
    assert source_text("x = 1\n# 计算总数\n".encode("gbk")) == "x = 1\n# 计算总数\n"
