"""Channels: shared discussions whose posts wake only those who are mentioned."""

from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import Name, Text
from teamgraph_contracts.operation import Operation

ChannelName = Annotated[Name, BeforeValidator(lambda name: name.lstrip("#").lower() if isinstance(name, str) else name)]


class Post(Model):
    id: int
    channel: str
    sender: str
    text: str
    time: datetime


class ChannelCall(Request):
    name: ChannelName | None = None
    text: Text | None = Field(None, max_length=4000)
    after: int | None = Field(None, ge=0)


class ChannelReply(Model):
    id: int | None = None
    """The id of the post just made."""
    woke: list[str] | None = None
    note: str | None = None
    posts: list[Post] | None = None
    more: int | None = None
    unread: dict[str, int] | None = None
    """Every channel, with how many posts the caller has not read."""


CHANNEL = Operation(
    name="channel",
    service="broker",
    description=(
        "Post text to a channel (general); only an @mention wakes anyone. Without text, read your unread posts in "
        "it, or its history after a post id. With no arguments, unread counts."
    ),
    request=ChannelCall,
    reply=ChannelReply,
    toolset="board",
    writes=True,
)
