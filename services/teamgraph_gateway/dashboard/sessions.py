"""A browser's session: a token of its own, kept in two halves.

Browsers send a host's cookies to every port of it, so any development server on localhost would be handed ours. The
HttpOnly cookie therefore holds one half, which no script can read. The page keeps the other in its own origin's
storage, which no other port can read, and sends it as a header.
"""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Self

from pydantic import Field, model_validator
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from teamgraph_contracts import models
from teamgraph_core.errors import Forbidden, Unauthenticated
from teamgraph_gateway.bodies import read_json
from teamgraph_gateway.context import Gateway
from teamgraph_gateway.dashboard import links
from teamgraph_runtime.directory import Grant, token_hash

_PROOF_HEADER = "X-Teamgraph-Proof"
_LIFETIME = timedelta(days=7)


class _SignIn(models.Request):
    link: str = Field("", max_length=200)
    token: str = Field("", max_length=200)

    @model_validator(mode="after")
    def _require_exactly_one(self) -> Self:
        if bool(self.link) == bool(self.token):
            raise ValueError("give either a link's code or a token")
        return self


def session_token(request: Request) -> str:
    """Return the session's token, or an empty string for a request without one. Raises if the cookie is gone."""
    proof, cookie = request.headers.get(_PROOF_HEADER), request.cookies.get(_cookie_name(request))
    if proof and not cookie:
        raise Unauthenticated("This browser is signed out. `teamgraph dashboard` signs it in again.")
    return f"{cookie}.{proof}" if proof else ""


async def sign_in(gateway: Gateway, request: Request) -> Response:
    person, login = await _identify(gateway, _SignIn.parse(await read_json(request)))
    directory, now = gateway.runtime.directory, datetime.now(UTC)
    await directory.delete_grants(lambda grant: grant.kind == "dashboard" and grant.expires and grant.expires < now)
    cookie, proof = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    grant = Grant(kind="dashboard", person=person, login=login, created=now, expires=now + _LIFETIME)
    await directory.grants.put(token_hash(f"{cookie}.{proof}"), grant)
    response = JSONResponse({"proof": proof}, headers={"Cache-Control": "no-store"})
    _set_cookie(request, response, cookie, _LIFETIME)
    return response


async def sign_out(gateway: Gateway, request: Request) -> Response:
    grants, key = gateway.runtime.directory.grants, token_hash(session_token(request))
    if await grants.get(key):
        await grants.delete(key)
    response = JSONResponse({})
    _set_cookie(request, response, "", timedelta(0))
    return response


async def _identify(gateway: Gateway, given: _SignIn) -> tuple[str, str]:
    """Return the person, and the login with which the session will end."""
    if given.link:
        link = await links.redeem(gateway.runtime, given.link)
        return link.person, link.login
    caller = await gateway.authenticate({}, given.token.strip())
    if caller.kind != "person":
        raise Forbidden(f"This token is {caller.name}'s, and the dashboard is for people. Run `teamgraph dashboard`.")
    return caller.person, caller.login


def _set_cookie(request: Request, response: Response, value: str, lifetime: timedelta) -> None:
    # Behind a proxy that ends TLS, only the Origin shows whether the browser uses HTTPS.
    is_secure = request.headers.get("Origin", request.url.scheme).startswith("https")
    response.set_cookie(
        _cookie_name(request), value, int(lifetime.total_seconds()), secure=is_secure, httponly=True, samesite="strict"
    )


def _cookie_name(request: Request) -> str:
    # The port keeps stacks on one host from signing each other out.
    port = request.headers.get("Host", "").rpartition(":")[2]
    return f"teamgraph_{port}" if port.isascii() and port.isdigit() else "teamgraph"
