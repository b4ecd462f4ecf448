"""Reads JSON request bodies, and writes error responses."""

import json
import re
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from teamgraph_core.errors import Invalid, TeamgraphError, TooLarge
from teamgraph_core.redaction import redact_values

MAX_BODY_BYTES = 6 * 2**20

_SURROGATE = re.compile("[\ud800-\udfff]")
# A surrogate arrives as an escape, as UTF-8 bytes, or in UTF-16 or UTF-32, in which all JSON has NUL bytes.
_MAY_HOLD_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]|[\xed\x00]")


def error_response(error: TeamgraphError) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
    body = json.dumps(redact_values(error.to_wire()))
    return Response(body, error.status, headers.get(error.status), media_type="application/json")


async def read_json(request: Request) -> Any:
    """Parse the body, taking an empty one for `{}`. Raises TooLarge or Invalid."""
    body, size = bytearray(), 0
    try:
        # A client that is still sending would see a broken pipe in place of the refusal, so some excess is read.
        async for part in request.stream():
            size += len(part)
            if size > 10 * MAX_BODY_BYTES:
                break
            if size <= MAX_BODY_BYTES:
                body += part
    except ClientDisconnect as error:
        raise Invalid("The connection closed before the body was complete.") from error
    if size > MAX_BODY_BYTES:
        raise TooLarge(f"The body is larger than the limit of {MAX_BODY_BYTES:,} bytes. Send it in parts.")
    try:
        content = json.loads(body) if body.strip() else {}
        if _MAY_HOLD_SURROGATE.search(body):
            # JavaScript clients cut strings in the middle of an emoji, and half of one cannot be stored.
            content = json.loads(_SURROGATE.sub("\ufffd", json.dumps(content, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The body is not JSON: {error}.") from error
    return content
