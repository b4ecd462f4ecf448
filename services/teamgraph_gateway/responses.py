"""Reading JSON bodies, and answering with errors."""

import json
import re
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from teamgraph_core.errors import Invalid, TeamgraphError, TooLarge
from teamgraph_core.redaction import redact_values

LARGEST_BODY = 6 * 2**20

_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def error_response(error: TeamgraphError) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
    body = json.dumps(redact_values(error.to_wire()))
    return Response(body, error.status, headers.get(error.status), media_type="application/json")


async def read_json(request: Request) -> Any:
    """The body, where an empty one is `{}`. Raises TooLarge or Invalid."""
    body, size = bytearray(), 0
    try:
        # A client that is still sending would see a broken pipe in place of the refusal, so some excess is read.
        async for part in request.stream():
            size += len(part)
            if size > 10 * LARGEST_BODY:
                break
            body += part if size <= LARGEST_BODY else b""
    except ClientDisconnect as error:
        raise Invalid("The connection closed before the body was complete.") from error
    if size > LARGEST_BODY:
        raise TooLarge(f"The body is larger than the limit of {LARGEST_BODY:,} bytes. Send it in parts.")
    try:
        content = json.loads(body) if body.strip() else {}
        if _SURROGATE_ESCAPE.search(body) or b"\xed" in body or json.detect_encoding(body) != "utf-8":
            # JavaScript clients cut strings in the middle of an emoji, and half of one cannot be stored.
            content = json.loads(_SURROGATE.sub("\ufffd", json.dumps(content, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The body is not JSON: {error}.") from error
    return content
