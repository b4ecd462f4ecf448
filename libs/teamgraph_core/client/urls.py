"""The URLs of deployments. `urllib.parse` would add 3 ms to every hook."""

from typing import NamedTuple

from teamgraph_core.errors import Invalid

DEFAULT_URL = "http://127.0.0.1:8477"

_PORTS = {"http": 80, "https": 443}
_UNRESERVED = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-~"


class Address(NamedTuple):
    scheme: str
    authority: str
    """Host and port as they were written, in lower case."""
    host: str
    port: int
    target: str
    """Path and query."""


def address_of(url: str) -> Address:
    """Raises Invalid."""
    scheme, _, rest = url.partition("#")[0].partition("://")
    authority = rest.partition("/")[0].partition("?")[0].lower()
    host, port = authority.rsplit(":", 1) if ":" in authority.rpartition("]")[2] else (authority, "")
    is_ipv6 = host.startswith("[") and host.endswith("]") and ":" in host
    host, port = host[1:-1] if is_ipv6 else host, port or str(_PORTS.get(scheme.lower()))
    is_host = host and not any(mark in host for mark in ("@[]" if is_ipv6 else "@[]:"))
    is_port = port.isdecimal() and len(port) <= 5 and 0 < int(port) < 2**16
    if not (scheme.lower() in _PORTS and is_host and is_port and all("!" <= letter <= "~" for letter in url)):
        raise Invalid(f"Teamgraph's URL must look like {DEFAULT_URL}, with no user name or password in it.")
    return Address(scheme.lower(), authority, host, int(port), "/" + rest[len(authority) :].removeprefix("/"))


def plain_url(url: str) -> str:
    """One spelling for each deployment. Raises Invalid."""
    address = address_of(url.strip())
    path = address.target.partition("?")[0].rstrip("/").removesuffix("/mcp")
    return f"{address.scheme}://{address.authority}{path}"


def quote(text: str) -> str:
    """Percent-encoded, slashes too, so that it fits in a path, a header or a file name."""
    return "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in text.encode())
