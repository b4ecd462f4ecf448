"""Refuses requests made by other web pages, whether cross-origin or through DNS rebinding."""

from collections.abc import Set
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from teamgraph_core.errors import Forbidden
from teamgraph_gateway.bodies import error_response


class OriginCheck:
    def __init__(self, app: ASGIApp, host_names: Set[str]) -> None:
        self._app = app
        self._host_names = host_names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (error_response(Forbidden(refusal)) if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            known_host = urlsplit(f"//{host}").hostname in self._host_names
        except ValueError:
            known_host = False
        if not known_host:
            return "This gateway does not answer to that Host. Add the name to TEAMGRAPH_ALLOWED_HOSTS."
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "Requests from another Origin are refused."
        return None
