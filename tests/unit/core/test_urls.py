import pytest

from teamgraph_core.client.urls import normalize_url, quote
from teamgraph_core.errors import Invalid


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (" HTTP://Example.com:8477/ ", "http://example.com:8477"),
        ("https://example.com/team/mcp?x=1#y", "https://example.com/team"),
        ("http://[::1]:8477/mcp/", "http://[::1]:8477"),
    ],
)
def test_a_deployment_has_one_spelling(given, expected):
    assert normalize_url(given) == expected


@pytest.mark.parametrize(
    "url",
    [
        "",
        "host:80",
        "ftp://a",
        "http://",
        "http://u:p@a",
        "http://a:0",
        "http://a:65536",
        "http://a:b",
        "http://[a",
        "http://a\nb",
        "http://a/b c",
        "http://é",
    ],
)
def test_a_malformed_url_is_refused(url):
    with pytest.raises(Invalid, match="must look like"):
        normalize_url(url)


def test_quoting_gives_the_file_names_that_a_released_home_has():
    assert quote("http://127.0.0.1:8477/é_~-") == "http%3A%2F%2F127.0.0.1%3A8477%2F%C3%A9_~-"
