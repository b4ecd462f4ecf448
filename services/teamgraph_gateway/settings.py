from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field

from teamgraph_core.client.urls import DEFAULT_URL, normalize_url
from teamgraph_runtime.settings import Settings


class GatewaySettings(Settings):
    url: str = DEFAULT_URL
    """Where clients connect. The gateway listens there, unless the `TEAMGRAPH_LISTEN_*` settings differ."""
    listen_host: str | None = None
    """The address to listen on, such as 0.0.0.0 in a container."""
    listen_port: int | None = Field(None, ge=1, le=65535)
    """The port to listen on."""
    allowed_hosts: str = ""
    """Further host names that clients may use, separated by commas. Loopback and the URL's are always allowed."""
    tls_cert: Path | None = None
    """A certificate chain, to serve HTTPS."""
    tls_key: Path | None = None
    """The certificate's private key."""

    @property
    def address(self) -> tuple[str, int]:
        url = urlsplit(normalize_url(self.url))
        port = self.listen_port or url.port or (443 if url.scheme == "https" else 80)
        return self.listen_host or url.hostname or "127.0.0.1", port

    @property
    def host_names(self) -> set[str]:
        listed = (name.strip().lower() for name in self.allowed_hosts.split(","))
        return {"127.0.0.1", "localhost", "::1", urlsplit(normalize_url(self.url)).hostname or "", *listed} - {""}
