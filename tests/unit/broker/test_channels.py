from datetime import UTC, datetime, timedelta

import pytest

from teamgraph_broker.channels import posts
from teamgraph_broker.log.state import State, Transaction
from teamgraph_broker.upkeep.retention import delete_history_before
from teamgraph_core.errors import NotFound
from tests.unit.broker.world import OWNER, World

AGENTS = ("ann", "bob", "cy")


@pytest.fixture
def world():
    return World("".join(f"[agents.{name}]\n" for name in AGENTS))


def post(world, text, channel="general"):
    return world.apply(posts.post, "ann", channel, text, [OWNER])


def read(world, reader, channel, after=None):
    return [post.text for post in world.apply(posts.read, reader, channel, after).posts]


def test_each_reader_has_a_position_of_its_own_and_history_moves_none(world):
    post(world, "Cents, not floats", "design")
    assert read(world, "bob", "design") == ["Cents, not floats"]
    post(world, "Half up", "design")
    assert read(world, "cy", "design", after=0) == ["Cents, not floats", "Half up"]
    assert [world.read(posts.unread_counts, name).unread["design"] for name in AGENTS] == [0, 1, 2]
    assert read(world, "bob", "design") == ["Half up"]
    assert read(world, "bob", "design") == []
    with pytest.raises(NotFound, match="Did you mean 'design'"):
        read(world, "bob", "desing")


def test_only_a_mention_wakes(world):
    assert post(world, "Write to me@bob, and mind the `@cy` decorator").woke is None
    assert world.take_mail("bob") == world.take_mail("cy") == []
    reply = post(world, "@bob, ask @owner. And @cyy?")
    assert reply.woke == ["bob", "@owner"]
    assert "Did you mean 'cy'" in reply.note
    assert "In #general, post 2" in world.take_texts("bob")
    post(world, "@all and @bob: freeze")
    assert [len(world.take_mail(name)) for name in AGENTS] == [0, 1, 1]


def test_a_reader_goes_on_receiving_after_old_posts_are_dropped():
    tx = Transaction(State(), datetime.now(UTC))
    posts.store(tx, "ann", "general", "first")
    posts.read(tx, "bob", "general", None)
    for number in range(posts.MAX_POSTS + 10):
        posts.store(tx, "ann", "general", str(number))
    received = []
    while page := posts.read(tx, "bob", "general", None).posts:
        received += [int(post.text) for post in page]
    assert received == list(range(10, posts.MAX_POSTS + 10))

    assert delete_history_before(tx, tx.now + timedelta(seconds=1)).expired == {"work_items": posts.MAX_POSTS}
    posts.store(tx, "ann", "general", "later")
    assert [post.text for post in posts.read(tx, "bob", "general", None).posts] == ["later"]
