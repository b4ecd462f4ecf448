"""The URLs of deployments."""

import contextlib
import urllib.parse

from teamgraph_core.errors import Invalid

DEFAULT_URL = "http://127.0.0.1:8477"


def split_url(url: str) -> urllib.parse.SplitResult:
    """Split a deployment's URL. Raises Invalid."""
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(url)
        is_printable = url.isascii() and url.isprintable() and " " not in url
        has_address = parts.hostname and parts.port != 0 and "@" not in parts.netloc
        if is_printable and has_address and parts.scheme in ("http", "https"):
            return parts
    raise Invalid(f"Teamgraph's URL must look like {DEFAULT_URL}, with no user name or password in it.")


def normalize_url(url: str) -> str:
    """Return the one spelling of a deployment's URL. Raises Invalid."""
    parts = split_url(url.strip())
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/').removesuffix('/mcp')}"


def is_loopback(url: str) -> bool:
    return split_url(url).hostname in ("127.0.0.1", "localhost", "::1")


def quote(text: str) -> str:
    """Percent-encode text, slashes too, so that it fits in a path, a header or a file name."""
    return urllib.parse.quote(text, safe="")
