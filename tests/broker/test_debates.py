import pytest

from teamgraph_core.errors import Conflict, Forbidden, Invalid
from tests.support.teamwork import take_mail, take_texts
from tests.support.waiting import eventually


@pytest.fixture
def team(project):
    return [project.agent(name) for name in ("neo", "ann", "bob")]


def say(agent, action, text=None, id=1, **arguments):
    return agent.debate(action=action, id=id, text=text, **arguments)["debates"][0]


def begin(team, topic="How do we store money?", **arguments):
    neo, ann, bob = team
    id = say(neo, "open", topic, None, participants=["ann", "bob"], **arguments)["id"]
    say(ann, "propose", "Integer cents", id)
    return say(bob, "propose", "Floats", id)


@pytest.mark.usefixtures("no_knowledge_left")
def test_a_debate_keeps_its_order_and_ends_in_a_decision_with_the_dissent(project, team):
    neo, ann, bob = team
    say(neo, "open", "How do we store money?", None, participants=["ann", "bob"], rounds=1)
    (request,) = take_mail(ann)
    with pytest.raises(Invalid, match="answered with the `debate` tool"):
        ann.message_send(reply_to=request["id"], text="Integer cents")
    assert say(ann, "propose", "Integer cents")["waiting_for"] == ["bob"]
    assert say(bob, "show")["arguments"] == []
    with pytest.raises(Conflict, match="is proposing, not judging"):
        say(neo, "verdict", "Cents")
    with pytest.raises(Forbidden, match="participants"):
        say(neo, "propose", "Strings")
    say(bob, "propose", "Floats")
    assert "- ann: Integer cents" in take_texts(bob)

    with pytest.raises(Invalid, match="agree: say"):
        say(ann, "critique", "Floats drift", target="bob")
    with pytest.raises(Invalid, match="Yours to critique in this round: bob"):
        say(ann, "critique", "Splendid", target="ann", agree=True)
    say(ann, "critique", "Floats drift", target="bob", agree=False)
    assert say(bob, "critique", "Dinars have three decimals", target="ann", agree=False)["phase"] == "revising"
    with pytest.raises(Invalid, match="the critique that convinced you: 3"):
        say(bob, "revise", "Decimals", cites=4)
    say(bob, "revise", "Decimals", cites=3)
    assert say(ann, "pass")["phase"] == "judging"

    for impostor in (ann, project.owner):
        with pytest.raises(Forbidden, match="Only neo"):
            say(impostor, "verdict", "Mine")
    verdict = say(neo, "verdict", "Store integer cents", target="ann")["verdict"]
    assert [each["text"] for each in verdict["dissent"]] == ["Dinars have three decimals", "Decimals"]
    assert "is decided: Store integer cents" in take_texts(bob)
    with pytest.raises(Conflict, match="decided already"):
        say(neo, "verdict", "Floats after all")

    (decision,) = [
        each for each in ann.knowledge_query(query="Dinars decimals money")["results"] if "Dinars" in each["detail"]
    ]
    assert "Store integer cents" in decision["title"]
    assert "Store integer cents" in str(ann.knowledge_briefing())
    assert "Store integer cents" in str(ann.memory_search(query="how do we store money"))


def test_rounds_are_bounded_and_agreement_ends_a_debate_early_while_others_run(team):
    _, ann, bob = team
    stubborn, amicable = begin(team, rounds=2)["id"], begin(team, "Which currency?", rounds=5)["id"]
    say(ann, "critique", "Fine", amicable, target="bob", agree=True)
    assert say(bob, "critique", "Fine", amicable, target="ann", agree=True)["phase"] == "judging"
    for round in (1, 2):
        say(ann, "pass", id=stubborn)
        say(bob, "critique", "No", stubborn, target="ann", agree=False)
        critique = say(ann, "show", id=stubborn)["arguments"][-1]
        assert critique["round"] == round
        last = say(ann, "revise", "Smaller units", stubborn, cites=critique["id"])
    assert last["phase"] == "judging"
    with pytest.raises(Conflict, match="is judging"):
        say(bob, "critique", "Still no", stubborn, target="ann", agree=False)


def test_silence_stalls_nothing_and_a_silent_judge_brings_in_a_person(project, team):
    neo, ann, bob = team
    say(neo, "open", "Tabs?", None, participants=["ann", "bob"], minutes=0.001)
    assert "teamgraph debate appoint 1" in eventually(lambda: take_texts(project.owner))
    assert take_mail(bob) == []
    assert "Debate 1 (Tabs?) is judging" in neo.open_work()["items"][0]["text"]
    assert project.owner.debate_appoint(id=1, judge="ann")["debates"][0]["waiting_for"] == ["ann"]
    with pytest.raises(Forbidden, match="Only ann"):
        say(neo, "verdict", "Tabs")
    with pytest.raises(Forbidden, match="can cancel"):
        say(bob, "cancel")
    say(ann, "cancel")
    assert [each["phase"] for each in project.owner.debate_list()["debates"]] == ["cancelled"]
