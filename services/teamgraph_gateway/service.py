import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Iterator

import uvicorn

from teamgraph_core.client.port_lock import hold_port_lock
from teamgraph_core.client.urls import normalize_url
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_gateway.context import Gateway
from teamgraph_gateway.http_api import http_api
from teamgraph_gateway.mcp_endpoint import McpEndpoint
from teamgraph_gateway.origin_check import OriginCheck
from teamgraph_gateway.settings import GatewaySettings
from teamgraph_runtime.context import Runtime


class _WebServer(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave the signals to the service lifecycle."""
        yield


@contextlib.asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Gateway]:
    settings = GatewaySettings.load()
    gateway = Gateway(runtime)
    await gateway.tokens.subscribe()
    mcp = McpEndpoint(gateway)
    server = _WebServer(_web_config(OriginCheck(http_api(gateway, mcp), settings.host_names), settings))
    with _listen(*settings.address) as listener:
        async with mcp.sessions.run():
            serving = asyncio.create_task(server.serve([listener]))
            try:
                with hold_port_lock(normalize_url(settings.url)):
                    yield gateway
            finally:
                server.should_exit = True
                await serving


def _web_config(app: OriginCheck, settings: GatewaySettings) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    try:
        config.load()
    except OSError as error:
        raise Invalid(f"TEAMGRAPH_TLS_CERT and TEAMGRAPH_TLS_KEY cannot be loaded: {error}.") from error
    return config


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise Conflict(f"The gateway cannot listen on {host}:{port}: {error.strerror}. Set TEAMGRAPH_URL.") from error
