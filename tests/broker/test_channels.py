from datetime import UTC, datetime, timedelta

import pytest

from teamgraph_broker.channels import posts
from teamgraph_broker.log.state import State, Transaction
from teamgraph_broker.upkeep.retention import forget_work
from teamgraph_core.errors import NotFound
from tests.support.teamwork import take_mail, take_texts


def texts(reply):
    return [post["text"] for post in reply["posts"]]


def test_each_reader_has_a_position_of_its_own_and_history_moves_none(project):
    ann, bob, cy = map(project.agent, ("ann", "bob", "cy"))
    ann.channel(name="#Design", text="Cents, not floats")
    assert texts(bob.channel(name="design")) == ["Cents, not floats"]
    ann.channel(name="design", text="Half up")
    assert texts(cy.channel(name="design", after=0)) == ["Cents, not floats", "Half up"]
    assert [reader.channel()["unread"]["design"] for reader in (ann, bob, cy)] == [0, 1, 2]
    assert texts(bob.channel(name="design")) == ["Half up"]
    assert texts(bob.channel(name="design")) == []
    with pytest.raises(NotFound, match="Did you mean 'design'"):
        bob.channel(name="desing")


def test_only_a_mention_wakes(project):
    ann, bob, cy = map(project.agent, ("ann", "bob", "cy"))
    assert "woke" not in ann.channel(text="Write to me@bob, and mind the `@cy` decorator")
    assert take_mail(bob) == take_mail(cy) == []
    reply = ann.channel(text="@bob, ask @owner. And @cyy?")
    assert reply["woke"] == ["bob", "@owner"]
    assert "Did you mean 'cy'" in reply["note"]
    assert "In #general, post 2" in take_texts(bob)
    ann.channel(text="@all and @bob: freeze")
    assert [len(take_mail(agent)) for agent in (ann, bob, cy)] == [0, 1, 1]


def test_a_reader_goes_on_receiving_after_old_posts_are_dropped():
    transaction = Transaction(State(), datetime.now(UTC))
    posts.store(transaction, "ann", "general", "first")
    posts.read(transaction, "bob", "general", None)
    for number in range(posts.POSTS_KEPT + 10):
        posts.store(transaction, "ann", "general", str(number))
    received = []
    while page := posts.read(transaction, "bob", "general", None).posts:
        received += [int(post.text) for post in page]
    assert received == list(range(10, posts.POSTS_KEPT + 10))

    assert forget_work(transaction, transaction.now + timedelta(seconds=1)) == posts.POSTS_KEPT
    posts.store(transaction, "ann", "general", "later")
    assert [post.text for post in posts.read(transaction, "bob", "general", None).posts] == ["later"]
