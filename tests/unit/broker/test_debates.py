import pytest

from teamgraph_broker.debates import actions, phases, views
from teamgraph_broker.mail import inboxes
from teamgraph_contracts.operations.debates import DebateCall
from teamgraph_contracts.operations.messages import MessageSend
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from tests.unit.broker.world import OWNER, World


class Debates(World):
    def say(self, name, action, text=None, id=1, **fields):
        request = DebateCall(action=action, id=id, text=text, **fields)
        return views.summary(self.apply(actions.act, self.caller(name), request))

    def open(self, topic="How do we store money?", **fields):
        return self.say("neo", "open", topic, None, participants=["ann", "bob"], **fields).id

    def open_with_proposals(self, **fields):
        id = self.open(**fields)
        self.say("ann", "propose", "Integer cents", id)
        self.say("bob", "propose", "Floats", id)
        return id

    def show(self, name, id=1):
        return self.read(views.show, self.caller(name), id).debates[0]


@pytest.fixture
def debates():
    return Debates("[agents.neo]\n[agents.ann]\n[agents.bob]")


def test_proposals_come_first_from_participants_only_and_stay_hidden_until_all_are_in(debates):
    debates.open()
    (request,) = debates.take_mail("ann")
    with pytest.raises(Invalid, match="answered with the `debate` tool"):
        debates.apply(inboxes.send, "ann", MessageSend(reply_to=request.id, text="Integer cents"))
    assert debates.say("ann", "propose", "Integer cents").waiting_for == ["bob"]
    assert debates.show("bob").arguments == []
    assert len(debates.show(OWNER).arguments) == 1
    with pytest.raises(Conflict, match="is proposing, not judging"):
        debates.say("neo", "verdict", "Cents")
    with pytest.raises(Forbidden, match="participants"):
        debates.say("neo", "propose", "Strings")
    debates.say("bob", "propose", "Floats")
    assert "- ann: Integer cents" in debates.take_texts("bob")


def test_critiques_and_revisions_lead_to_one_verdict_by_the_judge_with_the_dissent(debates):
    debates.open_with_proposals(rounds=1)
    with pytest.raises(Invalid, match="agree: say"):
        debates.say("ann", "critique", "Floats drift", target="bob")
    with pytest.raises(Invalid, match="Yours to critique in this round: bob"):
        debates.say("ann", "critique", "Splendid", target="ann", agree=True)
    debates.say("ann", "critique", "Floats drift", target="bob", agree=False)
    assert debates.say("bob", "critique", "Dinars have three decimals", target="ann", agree=False).phase == "revising"
    with pytest.raises(Invalid, match="the critique that convinced you: 3"):
        debates.say("bob", "revise", "Decimals", cites=4)
    debates.say("bob", "revise", "Decimals", cites=3)
    assert debates.say("ann", "pass").phase == "judging"

    for impostor in ("ann", OWNER):
        with pytest.raises(Forbidden, match="Only neo"):
            debates.say(impostor, "verdict", "Mine")
    verdict = debates.say("neo", "verdict", "Store integer cents", target="ann").verdict
    assert [argument.text for argument in verdict.dissent] == ["Dinars have three decimals", "Decimals"]
    assert "is decided: Store integer cents" in debates.take_texts("bob")
    with pytest.raises(Conflict, match="decided already"):
        debates.say("neo", "verdict", "Floats after all")


def test_rounds_are_bounded_and_agreement_ends_a_debate_early_while_others_run(debates):
    stubborn, amicable = debates.open_with_proposals(rounds=2), debates.open_with_proposals(rounds=5)
    debates.say("ann", "critique", "Fine", amicable, target="bob", agree=True)
    assert debates.say("bob", "critique", "Fine", amicable, target="ann", agree=True).phase == "judging"
    for round in (1, 2):
        debates.say("ann", "pass", id=stubborn)
        debates.say("bob", "critique", "No", stubborn, target="ann", agree=False)
        critique = debates.show("ann", stubborn).arguments[-1]
        assert critique.round == round
        last = debates.say("ann", "revise", "Smaller units", stubborn, cites=critique.id)
    assert last.phase == "judging"
    with pytest.raises(Conflict, match="is judging"):
        debates.say("bob", "critique", "Still no", stubborn, target="ann", agree=False)


def test_a_phase_ends_at_its_deadline_and_a_silent_judge_is_reported_once(debates):
    debates.open(minutes=10)

    def phase_after(minutes):
        debates.advance(minutes=minutes)
        debates.apply(phases.enforce_deadlines)
        return debates.show(OWNER).phase

    assert phase_after(9) == "proposing"
    assert phase_after(2) == "judging"
    assert debates.take_mail("bob") == debates.take_mail(OWNER) == []
    assert phase_after(11) == phase_after(11) == "judging"
    (report,) = debates.take_mail(OWNER)
    assert "teamgraph debate appoint 1" in report.text

    debates.apply(actions.appoint, 1, "ann")
    with pytest.raises(Forbidden, match="Only ann"):
        debates.say("neo", "verdict", "Tabs")
    with pytest.raises(Forbidden, match="can cancel"):
        debates.say("bob", "cancel")
    assert debates.say("ann", "cancel").phase == "cancelled"
