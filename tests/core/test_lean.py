"""The stand-ins do what the standard library's originals do."""

import copy
import hashlib
import typing
import urllib.parse

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamgraph_core import lean
from teamgraph_core.errors import Invalid
from teamgraph_core.urls import address_of, plain_url, quote


@pytest.mark.parametrize("base", [typing.NamedTuple, lean.NamedTuple])
def test_a_named_tuple(base):
    class Line(base):
        item: str
        count: int = 1

        @property
        def label(self):
            return f"{self.count} {self.item}"

    line = Line("tea")
    assert line == Line(count=1, item="tea") == copy.copy(line) == ("tea", 1) and line in {("tea", 1)}
    assert line._replace(count=2).label == "2 tea"
    assert line._asdict() == {"item": "tea", "count": 1} and Line._fields == ("item", "count")
    for values, named in [((), {}), (("tea", 1, 2), {}), (("tea",), {"item": "rum"}), (("tea",), {"price": 3})]:
        with pytest.raises(TypeError):
            Line(*values, **named)
    with pytest.raises(AttributeError):
        line.count = 2


@given(st.text())
def test_hashing_and_quoting(text):
    assert lean.sha256_hex(text.encode()) == hashlib.sha256(text.encode()).hexdigest()
    assert quote(text) == urllib.parse.quote(text, safe="")


@pytest.mark.parametrize(
    ("url", "plain", "host", "port"),
    [
        ("http://127.0.0.1:8477/mcp/", "http://127.0.0.1:8477", "127.0.0.1", 8477),
        ("HTTPS://Team.Example/Graph?a=b#c", "https://team.example/Graph", "team.example", 443),
        ("http://[::1]:9?a=/b", "http://[::1]:9", "::1", 9),
        ("http://[::1]", "http://[::1]", "::1", 80),
    ],
)
def test_a_url_has_one_spelling(url, plain, host, port):
    assert (plain_url(f" {url}\n"), address_of(url).host, address_of(url).port) == (plain, host, port)


@pytest.mark.parametrize(
    "rest", ["", ":80", "a:0", "a:65536", "a:b", "a:1:2", "me@a", "me:pw@a", "me:1@a:2", "[::1", "[a]", "a/b c", "é"]
)
def test_a_url_that_is_malformed_or_holds_a_password_is_refused(rest):
    for url in (f"http://{rest}", rest, "ftp://a:21"):
        with pytest.raises(Invalid, match="must look like"):
            plain_url(url)
