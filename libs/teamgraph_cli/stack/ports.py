"""The ports that the local stack listens on."""

import os
import socket
from urllib.parse import urlsplit

from teamgraph_core.errors import Conflict, Invalid


def check_port(url: str) -> None:
    """Raise Invalid or Conflict if the gateway could not listen at the URL."""
    address = urlsplit(url)
    if address.scheme != "http" or address.path:
        raise Invalid(f"The local stack cannot listen at {url}: set TEAMGRAPH_URL to http://HOST:PORT, or unset it.")
    host, port = address.hostname or "", address.port or 80
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise Conflict(
            f"Port {port} on {host} cannot be used ({reason}). Stop what holds it, or choose another: "
            f"TEAMGRAPH_URL=http://127.0.0.1:{port % 65535 + 1} teamgraph up"
        ) from error


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
