"""One-time sign-in links. They are stored on the bus, so one replica can make a link and another can redeem it."""

import secrets
from datetime import UTC, datetime, timedelta

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model
from teamgraph_core.errors import Unauthenticated
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import token_hash

_LIFETIME = timedelta(minutes=5)


class Link(Model):
    person: str
    login: str
    expires: datetime


async def create(runtime: Runtime, caller: Caller) -> tuple[str, Link]:
    # The prefix lets redaction recognise the code wherever it is pasted.
    code = f"tg_{secrets.token_hex(24)}"
    link = Link(person=caller.person, login=caller.login, expires=datetime.now(UTC) + _LIFETIME)
    await _bucket(runtime).put(token_hash(code), link)
    return code, link


async def redeem(runtime: Runtime, code: str) -> Link:
    """Return the link and mark it used. Raises Unauthenticated."""
    bucket, key, now = _bucket(runtime), token_hash(code), datetime.now(UTC)
    link, revision = await bucket.entry(key)
    # Expiring it at the revision just read lets only one of several racing browsers through.
    spent = datetime.fromtimestamp(0, UTC)
    if not (link and link.expires > now and await bucket.put(key, link.replace(expires=spent), revision=revision)):
        raise Unauthenticated("This link was used already, or has expired. `teamgraph dashboard` makes a new one.")
    return link


def _bucket(runtime: Runtime) -> Bucket[Link]:
    return Bucket(runtime.bus.streams, "TG_DASHBOARD_LINKS", Link, ttl_s=_LIFETIME.total_seconds())
