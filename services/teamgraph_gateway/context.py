"""Authenticates, validates, redacts and forwards each call, for MCP and HTTP alike."""

import asyncio
import hashlib
import json
import secrets
import time
from collections.abc import Awaitable, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operation import Operation
from teamgraph_contracts.operations.presence import AGENT_SEEN, AgentSeen
from teamgraph_core.client.http import BRANCH_HEADER, CHECKOUT_HEADER, PROJECT_HEADER
from teamgraph_core.errors import Invalid, TeamgraphError, Unauthenticated, Unavailable
from teamgraph_core.redaction import redact, redact_values
from teamgraph_gateway.token_cache import TokenCache
from teamgraph_runtime import logs
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import project_not_found

_MAX_HEADER_LENGTH = 255
_HEARTBEAT_INTERVAL_S = 0.5


class Gateway:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.tokens = TokenCache(runtime)
        self._last_heartbeat: dict[tuple[str, str], float] = {}

    async def authenticate(self, headers: Mapping[str, str], token: str = "") -> Caller:
        """Return the caller of the given token or the Authorization header. This also sets the request id."""
        logs.request_id.set(secrets.token_hex(6))
        scheme, _, bearer = headers.get("Authorization", "").partition(" ")
        token = token or (bearer.strip() if scheme.lower() == "bearer" else "")
        if not token:
            raise Unauthenticated("Send `Authorization: Bearer TOKEN`. `teamgraph token AGENT` prints a token.")
        caller = await self.tokens.caller(token, _header(headers, PROJECT_HEADER))
        checkout = _header(headers, CHECKOUT_HEADER) or caller.checkout
        return caller.replace(checkout=checkout, branch=redact(_header(headers, BRANCH_HEADER)))

    async def invoke(
        self,
        operation: Operation[Any, Any],
        arguments: object,
        caller: Caller,
        headers: Mapping[str, str],
        key: str = "",
    ) -> bytes:
        """Return the reply as JSON. `key` is the client's idempotency key, if it sent one."""
        started, outcome = time.monotonic(), "ok"
        try:
            _authorize(operation, caller, _header(headers, PROJECT_HEADER))
            clean = _clean_arguments(operation, arguments)
            await self._publish_heartbeat(operation, caller)
            key = _scoped_key(key, operation, clean, caller) if key else ""
            reply = self.runtime.bus.forward(operation, clean, caller, key=key)
            return await (self._until_drained(operation, reply) if operation.waits else reply)
        except TeamgraphError as error:
            outcome = error.code
            raise
        finally:
            if operation.service != "gateway":
                self.runtime.health.metrics.record(operation.name, outcome, time.monotonic() - started)

    async def _publish_heartbeat(self, operation: Operation[Any, Any], caller: Caller) -> None:
        agent, now = (caller.project, caller.name), time.monotonic()
        if not operation.shows_life:
            # It may be a log-off, after which the very next call must count.
            self._last_heartbeat.pop(agent, None)
        elif caller.kind == "agent" and now - self._last_heartbeat.get(agent, 0) > _HEARTBEAT_INTERVAL_S:
            self._last_heartbeat[agent] = now
            seen = AgentSeen(project=caller.project, agent=caller.name, at=datetime.now(UTC))
            await self.runtime.bus.publish(AGENT_SEEN, seen)

    async def _until_drained(self, operation: Operation[Any, Any], reply: Awaitable[bytes]) -> bytes:
        answer, drained = asyncio.ensure_future(reply), asyncio.ensure_future(self.runtime.draining.wait())
        try:
            await asyncio.wait([answer, drained], return_when=asyncio.FIRST_COMPLETED)
            if answer.done():
                return answer.result()
        finally:
            answer.cancel()
            drained.cancel()
        if any(field.is_required() for field in operation.reply.model_fields.values()):
            raise Unavailable("The gateway is restarting. Call again.")
        return bytes(operation.reply().to_json())


def _header(headers: Mapping[str, str], name: str) -> str:
    return unquote(headers.get(name, ""))[:_MAX_HEADER_LENGTH]


def _authorize(operation: Operation[Any, Any], caller: Caller, requested_project: str) -> None:
    if operation.needs_project and requested_project and not caller.project and not caller.refusal(operation):
        raise project_not_found(requested_project)
    caller.require(operation)


def _clean_arguments(operation: Operation[Any, Any], arguments: object) -> dict[str, Any]:
    if not isinstance(arguments, dict):
        raise Invalid('The arguments must be a JSON object, such as {"name": "value"}.')
    given = operation.request.parse(arguments).arguments()
    return {
        name: value if name in operation.request.verbatim else redact_values(value) for name, value in given.items()
    }


def _scoped_key(key: str, operation: Operation[Any, Any], arguments: dict[str, Any], caller: Caller) -> str:
    # A client's key marks a retry only for the same caller, operation and arguments.
    call = json.dumps([key, caller.project, caller.name, operation.name, arguments], sort_keys=True)
    return hashlib.sha256(call.encode()).hexdigest()[:24]
