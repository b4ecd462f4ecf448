"""Posting to channels, and reading them from each reader's own position."""

import re
from datetime import datetime

from teamgraph_broker.budget import within_budget
from teamgraph_broker.log.register import moment
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import ROSTER
from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations.channels import ChannelReply, Post
from teamgraph_core.errors import Busy, Invalid, NotFound

GENERAL = "general"
MOST_CHANNELS = 100
POSTS_KEPT = 2000
_BUDGET_CHARACTERS = 12_000
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MENTION = re.compile(r"(?<![\w@./])@([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9_])?)", re.ASCII)


class Position(Model):
    """The last post read. An id, unlike a count, stays true when old posts are dropped."""

    id: int


POSTS = Table("posts", Post)
"""For each channel."""
POSITIONS = Table("channel_positions", Position)
"""For each reader, by channel."""


def post(transaction: Transaction, sender: str, channel: str, text: str, people: list[str]) -> ChannelReply:
    channels = _channels(transaction)
    if channel not in channels and len(channels) >= MOST_CHANNELS:
        raise Busy(f"There are {MOST_CHANNELS} channels, which is the limit. Post to one of them.")
    id = store(transaction, sender, channel, text)
    addresses = {person.removeprefix("@"): person for person in people}
    addresses |= {name: name for name in (*transaction.keys(ROSTER), EVERYONE)}
    mentioned = list(dict.fromkeys(_MENTION.findall(_CODE.sub(" ", text))))
    woken = [addresses[name] for name in mentioned if addresses.get(name, sender) != sender]
    if EVERYONE in woken:
        woken = [address for address in woken if address == EVERYONE or address.startswith("@")]
    for address in woken:
        inboxes.post(transaction, sender, address, f"In #{channel}, post {id}: {text}")
    notes = [f"Nobody is called {name}.{suggest(name, addresses)}" for name in mentioned if name not in addresses][:5]
    if channel not in channels:
        notes.append(f"This opened the channel {channel}.{suggest(channel, channels)}")
    return ChannelReply(id=id, woke=woken or None, note=" ".join(notes) or None)


def store(transaction: Transaction, sender: str, channel: str, text: str) -> int:
    """Add a post that wakes nobody, and return its id."""
    table, id = POSTS.of(channel), transaction.next_id("post")
    transaction.put(table, id, Post(id=id, channel=channel, sender=sender, text=text, time=moment(transaction)))
    if transaction.count(table) > POSTS_KEPT:
        transaction.delete(table, transaction.first_key(table) or "")
    return id


def read(transaction: Transaction, reader: str, channel: str, after: int | None) -> ChannelReply:
    """The reader's unread posts, which are then read. With `after`, the history, which moves no position."""
    if channel not in (channels := _channels(transaction)):
        raise NotFound(f"There is no channel {channel!r}.{suggest(channel, channels)} Channels: {', '.join(channels)}.")
    if after is not None and after > transaction.last_id("post"):
        raise Invalid(f"after: there is no post {after} yet. Give 0 for the whole history.")
    posts = _unread(transaction, reader, channel) if after is None else _after(transaction, channel, after)
    page = within_budget(posts, _BUDGET_CHARACTERS)
    if page and after is None:
        transaction.put(POSITIONS.of(reader), channel, Position(id=page[-1].id))
    return ChannelReply(posts=page, more=len(posts) - len(page) or None)


def unread_counts(transaction: Transaction, reader: str) -> ChannelReply:
    return ChannelReply(unread={name: len(_unread(transaction, reader, name)) for name in _channels(transaction)})


def forget_before(transaction: Transaction, limit: datetime) -> int:
    old = [each for name in _channels(transaction) for each in transaction.all(POSTS.of(name)) if each.time < limit]
    for each in old:
        transaction.delete(POSTS.of(each.channel), each.id)
    return len(old)


def _channels(transaction: Transaction) -> list[str]:
    return list(dict.fromkeys([GENERAL, *transaction.groups(POSTS)]))


def _unread(transaction: Transaction, reader: str, channel: str) -> list[Post]:
    position = transaction.get(POSITIONS.of(reader), channel) or Position(id=0)
    return [each for each in _after(transaction, channel, position.id) if each.sender != reader]


def _after(transaction: Transaction, channel: str, after: int) -> list[Post]:
    table = POSTS.of(channel)
    return [each for id in transaction.keys(table) if int(id) > after and (each := transaction.get(table, id))]
