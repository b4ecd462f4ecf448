"""The dashboard's routes. Its files hold no data, so they need no sign-in."""

from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from teamgraph_gateway.context import Gateway
from teamgraph_gateway.dashboard.sessions import sign_in, sign_out

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    # With no policy allowed, the browser refuses every way of turning a string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_CONTENT_SECURITY_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Revalidating every time keeps a browser from mixing the modules of two releases.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def dashboard_routes(gateway: Gateway) -> list[BaseRoute]:
    files = _Files(directory=Path(__file__).parent / "static")

    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    return [
        Route("/", page),
        Route("/dashboard/sign-in", partial(sign_in, gateway), methods=["POST"]),
        Route("/dashboard/sign-out", partial(sign_out, gateway), methods=["POST"]),
        Mount("/dashboard", files),
    ]
