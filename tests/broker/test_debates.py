import pytest

from tests.support.teamwork import take_mail, take_texts
from tests.support.waiting import eventually


@pytest.fixture
def team(project):
    return [project.agent(name) for name in ("neo", "ann", "bob")]


def say(agent, action, text=None, id=1, **arguments):
    return agent.debate(action=action, id=id, text=text, **arguments)["debates"][0]


@pytest.mark.usefixtures("no_knowledge_left")
def test_a_verdict_becomes_a_decision_with_the_dissent(team):
    neo, ann, bob = team
    say(neo, "open", "How do we store money?", None, participants=["ann", "bob"], rounds=1)
    say(ann, "propose", "Integer cents")
    assert say(bob, "show")["arguments"] == []
    say(bob, "propose", "Floats")
    say(ann, "critique", "Floats drift", target="bob", agree=False)
    say(bob, "critique", "Dinars have three decimals", target="ann", agree=False)
    say(bob, "revise", "Decimals", cites=3)
    say(ann, "pass")
    assert say(neo, "verdict", "Store integer cents", target="ann")["phase"] == "decided"

    (decision,) = [
        each for each in ann.knowledge_query(query="Dinars decimals money")["results"] if "Dinars" in each["detail"]
    ]
    assert "Store integer cents" in decision["title"]
    assert "Store integer cents" in str(ann.knowledge_briefing())
    assert "Store integer cents" in str(ann.memory_search(query="how do we store money"))


def test_silence_stalls_nothing_and_a_silent_judge_brings_in_a_person(project, team):
    neo, ann, bob = team
    say(neo, "open", "Tabs?", None, participants=["ann", "bob"], minutes=0.001)
    assert "teamgraph debate appoint 1" in eventually(lambda: take_texts(project.owner))
    assert take_mail(bob) == []
    assert "Debate 1 (Tabs?) is judging" in neo.open_work()["items"][0]["text"]
    assert project.owner.debate_appoint(id=1, judge="ann")["debates"][0]["waiting_for"] == ["ann"]
    say(ann, "cancel")
    assert [each["phase"] for each in project.owner.debate_list()["debates"]] == ["cancelled"]
