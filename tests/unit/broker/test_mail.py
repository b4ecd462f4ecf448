import pytest

from teamgraph_broker.mail import inboxes, views
from teamgraph_contracts.operations.messages import MessageSend
from teamgraph_core.errors import Busy, Forbidden, Invalid, NotFound, TooLarge
from tests.unit.broker.world import World


class Mail(World):
    def send(self, sender, text, **fields):
        return self.apply(inboxes.send, sender, MessageSend.parse({"text": text, **fields})).id

    def texts(self, reader):
        return [message.text for message in self.read(views.unread, reader).messages]

    def tracked(self, name, id):
        return self.read(views.one_message, self.caller(name), id).messages[0]


@pytest.fixture
def mail():
    return Mail("[agents.dev]\n[agents.reviewer]\n[agents.rev]")


def test_acknowledging_an_id_that_was_never_received_loses_nothing(mail):
    mail.send("reviewer", "unseen", to="dev")
    own = mail.send("dev", "mine", to="reviewer")
    for wrong in (own, 999):
        with pytest.raises(Invalid, match="did not receive"):
            mail.apply(inboxes.acknowledge, "dev", wrong)
    assert mail.texts("dev") == ["unseen"]


def test_a_response_cannot_be_answered_and_only_the_addressee_responds(mail):
    id = mail.send("dev", "Ready?", to="reviewer")
    with pytest.raises(Forbidden, match="sent to reviewer"):
        mail.send("rev", "Yes", reply_to=id)
    response = mail.send("reviewer", "Yes", to="dev", reply_to=id)
    with pytest.raises(Invalid, match="takes no answer"):
        mail.send("dev", "Thanks!", reply_to=response)


@pytest.mark.parametrize(("typed", "meant"), [("reveiwer", "reviewer"), ("Dev", "dev")])
def test_mail_to_an_unknown_agent_fails_with_the_closest_name(mail, typed, meant):
    with pytest.raises(NotFound, match=f"Did you mean '{meant}'"):
        mail.send("dev", "Hello", to=typed)


def test_a_withdrawn_request_leaves_the_inbox_and_shows_as_closed_to_its_two_parties_only(mail):
    id = mail.send("dev", "Ready?", to="reviewer")
    mail.apply(inboxes.withdraw, id)
    assert mail.texts("reviewer") == []
    assert mail.tracked("dev", id).state == "closed"
    with pytest.raises(Forbidden, match="neither from you nor for you"):
        mail.tracked("rev", id)


def test_a_full_inbox_refuses_mail_and_does_not_stop_a_broadcast(mail, monkeypatch):
    monkeypatch.setattr(inboxes, "MAX_UNREAD", 1)
    mail.send("dev", "First", to="reviewer")
    with pytest.raises(Busy, match="unread messages"):
        mail.send("dev", "Second", to="reviewer")
    mail.send("dev", "Freeze", to="all")
    assert (mail.texts("reviewer"), mail.texts("rev")) == (["First"], ["Freeze"])


def test_only_settled_messages_are_dropped_from_a_full_history(mail, monkeypatch):
    monkeypatch.setattr(inboxes, "MAX_SETTLED", 1)
    request = mail.send("dev", "Ready?", to="reviewer")
    oldest, newest = (mail.send("dev", text, to="reviewer", notice=True) for text in ("One", "Two"))
    mail.take_mail("reviewer")
    assert [mail.tracked("dev", id).state for id in (request, newest)] == ["read", "read"]
    with pytest.raises(NotFound, match="no longer kept"):
        mail.tracked("dev", oldest)


def test_long_content_needs_a_file_pointer_inside_the_repository(mail):
    for _ in range(2):
        mail.send("dev", "x" * 32_000, to="reviewer")
    with pytest.raises(TooLarge, match="`file`"):
        mail.send("dev", "x" * 32_001, to="reviewer")
    with pytest.raises(Invalid, match="inside the repository"):
        mail.send("dev", "Read it", to="reviewer", file="../outside.txt")
    unread = mail.read(views.unread, "reviewer")
    assert (len(unread.messages), unread.more) == (1, 1)
