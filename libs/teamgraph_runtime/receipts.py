"""Stores the reply of every write under its idempotency key, so that a retry gets that reply and changes nothing.

A receipt is stored after its write. A handler that must also survive a crash between the two derives its ids from the
key, or stores the key in the same commit.
"""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from teamgraph_contracts.models import Model
from teamgraph_core.errors import Unavailable
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.routes import Call
from teamgraph_runtime.streams import Streams

log = logging.getLogger(__name__)

BUCKET = "TG_RECEIPTS"
_TTL_S = 24 * 3600


class _Receipt(Model):
    project: str
    reply: dict[str, Any]


class Receipts:
    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._bucket = Bucket(streams, BUCKET, _Receipt, ttl_s=_TTL_S)

    async def write_once(self, call: Call, write: Callable[[], Awaitable[bytes]]) -> bytes:
        """Return the stored reply to this call, or else run `write` and store its reply. A failure is not stored."""
        key = f"{call.caller.project}/{call.caller.name}/{call.operation.name}/{call.key}"
        if receipt := await self._bucket.get(key):
            return json.dumps(receipt.reply, ensure_ascii=False, separators=(",", ":")).encode()
        self._streams.require_free_space()
        reply = await write()
        project = call.caller.project if call.operation.needs_project else ""
        try:
            await self._bucket.put(key, _Receipt(project=project, reply=json.loads(reply)))
        except Unavailable as error:
            # The write took effect, and an error would make its caller repeat it.
            log.warning("the receipt of %s was not stored: %s", call.operation.name, error)
        return reply
