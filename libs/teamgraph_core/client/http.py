"""The HTTP API from a client's side: for the command line, the bridge and the hook program."""

import json
import os
import time
from collections.abc import Mapping
from typing import Any, Generic, TypeVar, cast

from teamgraph_core.client.port_lock import is_local_gateway_down
from teamgraph_core.client.transport import Transport, exchange
from teamgraph_core.client.urls import quote, split_url
from teamgraph_core.errors import DeadlineExceeded, DiskFull, Invalid, TeamgraphError, Unavailable, error_from_wire

PROJECT_HEADER = "X-Teamgraph-Project"
CHECKOUT_HEADER = "X-Teamgraph-Checkout"
BRANCH_HEADER = "X-Teamgraph-Branch"
KEY_HEADER = "Idempotency-Key"
KEY_META = "teamgraph/idempotencyKey"
"""Where an MCP call carries its idempotency key, in `_meta`."""
ERROR_META = "teamgraph/error"
"""Where a failed MCP call carries its error code, in `_meta`."""

_RETRY_PAUSE_S = 0.25


class Unreachable(Unavailable):
    """Nothing answered at the URL, or what answered is not Teamgraph."""


RequestT = TypeVar("RequestT", bound=Mapping[str, Any])
ReplyT = TypeVar("ReplyT", bound=Mapping[str, Any])


class Endpoint(Generic[RequestT, ReplyT]):
    """An operation as code that cannot load pydantic calls it, with a `TypedDict` for its request and its reply.

    The dictionaries name only the keys that the caller uses. A test checks them against the operation's models.
    """

    def __init__(self, name: str, request: type[RequestT], reply: type[ReplyT]) -> None:
        self.name = name
        self.request = request
        self.reply = reply


class Client:
    """Calls one deployment. Proxy variables and redirects are ignored, so a token goes only to its own URL."""

    def __init__(
        self,
        url: str,
        token: str = "",
        *,
        project: str = "",
        checkout: str = "",
        branch: str = "",
        transport: Transport = exchange,
    ) -> None:
        self.url = url
        self.token = token
        self.project = project
        self.checkout = checkout
        self.branch = branch
        self.transport = transport

    def headers(self) -> dict[str, str]:
        if not (self.token.isascii() and self.token.isprintable()):
            raise Invalid("The token holds characters that no token has. Copy it again.")
        headers = {
            "Authorization": f"Bearer {self.token}" if self.token else "",
            PROJECT_HEADER: quote(self.project),
            CHECKOUT_HEADER: self.checkout,
            BRANCH_HEADER: quote(self.branch),
        }
        return {name: value for name, value in headers.items() if value}

    def request(
        self,
        endpoint: Endpoint[RequestT, ReplyT],
        arguments: RequestT,
        *,
        key: str = "",
        timeout_s: float = 70,
        retry_for_s: float = 0,
    ) -> ReplyT:
        """Call an operation with types that mypy checks. The options are those of `call`."""
        return cast(ReplyT, self.call(endpoint.name, arguments, key=key, timeout_s=timeout_s, retry_for_s=retry_for_s))

    def call(
        self,
        operation: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        key: str = "",
        timeout_s: float = 70,
        retry_for_s: float = 0,
    ) -> dict[str, Any]:
        """Call an operation, raising its TeamgraphError. Retries share one key, so a write takes effect once."""
        body = json.dumps(arguments or {}).encode()
        headers = {KEY_HEADER: key or os.urandom(12).hex()}
        deadline = time.monotonic() + retry_for_s
        while True:
            try:
                return self._parse_reply(*self.send("POST", f"/v1/{quote(operation)}", body, headers, timeout_s))
            except (Unavailable, DeadlineExceeded) as error:
                if isinstance(error, DiskFull) or time.monotonic() >= deadline:
                    raise
                time.sleep(_RETRY_PAUSE_S)

    def log_in(self, invitation: str) -> dict[str, Any]:
        """Exchange an invitation for a login."""
        return self._parse_reply(*self.send("POST", "/login", json.dumps({"invitation": invitation}).encode(), {}, 30))

    def send(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str], timeout_s: float
    ) -> tuple[int, bytes]:
        """Send one request, and return the response's status and body. Raises Unreachable or DeadlineExceeded."""
        if self.token and is_local_gateway_down(self.url):
            raise Unreachable(f"Teamgraph at {self.url} cannot be reached (the local stack is not listening).")
        all_headers = {"Content-Type": "application/json", **self.headers(), **headers}
        if not all(text.isascii() and text.isprintable() for header in all_headers.items() for text in header):
            raise Invalid("A header holds characters that HTTP cannot carry.")
        try:
            return self.transport(method, split_url(self.url + path), all_headers, body or b"", timeout_s)
        except TimeoutError as error:
            raise DeadlineExceeded(
                f"Teamgraph at {self.url} did not answer within {round(timeout_s, 1):g} s."
            ) from error
        except OSError as error:
            raise Unreachable(f"Teamgraph at {self.url} cannot be reached ({error}).") from error

    def _parse_reply(self, status: int, body: bytes) -> dict[str, Any]:
        try:
            reply = json.loads(body)
            if status == 200 and isinstance(reply, dict):
                return reply
            error: TeamgraphError = error_from_wire(reply["error"]["code"], reply["error"]["message"])
        except (ValueError, KeyError, TypeError):
            error = Unreachable(f"What answers at {self.url} is not Teamgraph (HTTP {status}).")
        raise error
