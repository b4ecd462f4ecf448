"""The gateway's routes: `POST /v1/OPERATION`, and the few beside it."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.catalog import public_operation
from teamgraph_contracts.operations.people import LOGIN_CREATE
from teamgraph_core.client.http import KEY_HEADER
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_gateway.bodies import error_response, read_json
from teamgraph_gateway.context import Gateway
from teamgraph_gateway.dashboard.pages import dashboard_routes
from teamgraph_gateway.dashboard.sessions import session_token
from teamgraph_gateway.openapi import openapi_document, reference_page
from teamgraph_runtime.health import HEALTH_PATHS


def http_api(gateway: Gateway, mcp: ASGIApp) -> Starlette:
    async def call(request: Request) -> Response:
        caller = await gateway.authenticate(request.headers, session_token(request))
        operation = public_operation(request.path_params["operation"])
        key = request.headers.get(KEY_HEADER, "")
        reply = await gateway.invoke(operation, await read_json(request), caller, request.headers, key)
        return Response(reply, media_type="application/json")

    async def login(request: Request) -> Response:
        reply = await gateway.invoke(LOGIN_CREATE, await read_json(request), Caller.service("gateway"), {})
        return Response(reply, media_type="application/json")

    async def health(request: Request) -> Response:
        page = await gateway.runtime.health.page(request.url.path)
        return Response(page.body, page.status, media_type=page.content_type)

    routes = [
        Route("/v1/{operation}", call, methods=["POST"]),
        Route("/mcp", mcp),  # A mount would redirect /mcp to /mcp/.
        Route("/login", login, methods=["POST"]),
        Route("/openapi.json", lambda _: JSONResponse(openapi_document())),
        Route("/docs", lambda _: HTMLResponse(reference_page())),
        *(Route(path, health) for path in HEALTH_PATHS),
        *dashboard_routes(gateway),
    ]
    return Starlette(routes=routes, exception_handlers={TeamgraphError: _handle_error, HTTPException: _handle_error})


async def _handle_error(request: Request, error: Exception) -> Response:
    if isinstance(error, TeamgraphError):
        return error_response(error)
    if isinstance(error, HTTPException) and error.status_code == 405:
        response = error_response(Invalid(f"{request.method} is not allowed here. Operations are POST /v1/OPERATION."))
        response.status_code = 405
        response.headers.update(error.headers or {})
        return response
    return error_response(NotFound("There is nothing at this address. /docs lists the routes."))
