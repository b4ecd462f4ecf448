"""Posting to channels, and reading them from each reader's own position."""

import re
from datetime import datetime

from teamgraph_broker.budget import within_budget
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import ROSTER
from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations.channels import ChannelReply, Post
from teamgraph_core.errors import Busy, Invalid, NotFound

GENERAL = "general"
MAX_CHANNELS = 100
MAX_POSTS = 2000
_BUDGET_CHARACTERS = 12_000
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MENTION = re.compile(r"(?<![\w@./])@([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9_])?)", re.ASCII)


class Position(Model):
    """The last post read. An id, unlike a count, stays true when old posts are dropped."""

    id: int


POSTS = Table("posts", Post)
"""Grouped by channel."""
POSITIONS = Table("channel_positions", Position)
"""Grouped by reader, and keyed by channel."""


def post(tx: Transaction, sender: str, channel: str, text: str, people: list[str]) -> ChannelReply:
    channels = _channels(tx)
    if channel not in channels and len(channels) >= MAX_CHANNELS:
        raise Busy(f"There are {MAX_CHANNELS} channels, which is the limit. Post to one of them.")
    id = store(tx, sender, channel, text)
    addresses = {person.removeprefix("@"): person for person in people}
    addresses |= {name: name for name in (*tx.keys(ROSTER), EVERYONE)}
    mentioned = list(dict.fromkeys(_MENTION.findall(_CODE.sub(" ", text))))
    woken = [addresses[name] for name in mentioned if addresses.get(name, sender) != sender]
    if EVERYONE in woken:
        woken = [address for address in woken if address == EVERYONE or address.startswith("@")]
    for address in woken:
        inboxes.post(tx, sender, address, f"In #{channel}, post {id}: {text}")
    notes = [f"Nobody is called {name}.{suggest(name, addresses)}" for name in mentioned if name not in addresses][:5]
    if channel not in channels:
        notes.append(f"This opened the channel {channel}.{suggest(channel, channels)}")
    return ChannelReply(id=id, woke=woken or None, note=" ".join(notes) or None)


def store(tx: Transaction, sender: str, channel: str, text: str) -> int:
    """Add a post that wakes nobody, and return its id."""
    table, id = POSTS.of(channel), tx.next_id("post")
    tx.put(table, id, Post(id=id, channel=channel, sender=sender, text=text, time=tx.timestamp))
    if tx.count(table) > MAX_POSTS:
        tx.delete(table, tx.oldest_id(table))
    return id


def read(tx: Transaction, reader: str, channel: str, after: int | None) -> ChannelReply:
    """Return the reader's unread posts and mark them read. With `after`, return the history and mark nothing."""
    if channel not in (channels := _channels(tx)):
        raise NotFound(f"There is no channel {channel!r}.{suggest(channel, channels)} Channels: {', '.join(channels)}.")
    if after is not None and after > tx.last_id("post"):
        raise Invalid(f"after: there is no post {after} yet. Give 0 for the whole history.")
    posts = _unread(tx, reader, channel) if after is None else _posts_after(tx, channel, after)
    page = within_budget(posts, lambda post: post.text, _BUDGET_CHARACTERS)
    if page and after is None:
        tx.put(POSITIONS.of(reader), channel, Position(id=page[-1].id))
    return ChannelReply(posts=page, more=len(posts) - len(page) or None)


def unread_counts(tx: Transaction, reader: str) -> ChannelReply:
    return ChannelReply(unread={channel: len(_unread(tx, reader, channel)) for channel in _channels(tx)})


def delete_before(tx: Transaction, cutoff: datetime) -> int:
    """Return how many posts were deleted."""
    old = [post for channel in _channels(tx) for post in tx.all(POSTS.of(channel)) if post.time < cutoff]
    for post in old:
        tx.delete(POSTS.of(post.channel), post.id)
    return len(old)


def _channels(tx: Transaction) -> list[str]:
    return list(dict.fromkeys([GENERAL, *tx.groups(POSTS)]))


def _unread(tx: Transaction, reader: str, channel: str) -> list[Post]:
    position = tx.get(POSITIONS.of(reader), channel) or Position(id=0)
    return [post for post in _posts_after(tx, channel, position.id) if post.sender != reader]


def _posts_after(tx: Transaction, channel: str, after: int) -> list[Post]:
    table = POSTS.of(channel)
    return [post for id in tx.ids(table) if id > after and (post := tx.get(table, id))]
