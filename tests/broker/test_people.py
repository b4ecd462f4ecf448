import json
import secrets

import pytest

from teamgraph_core.client.http import Client
from teamgraph_core.errors import Conflict, Forbidden, Invalid, Unauthenticated
from tests.support.teamwork import take_texts


@pytest.fixture
def name():
    return f"ada{secrets.token_hex(3)}"


def join(project, name):
    invitation = project.owner.person_invite(name=name)["invitation"]
    return project.as_token(Client(project.deployment.url).log_in(invitation)["token"])


def agent_of(person, name):
    return Client(person.client.url, person.token_create(agent=name)["token"])


def test_a_person_is_invited_joins_and_is_removed_from_the_command_line(project, name, tmp_path):
    command = project.cli("people", "invite", name).stdout.split()
    laptop = {"TEAMGRAPH_HOME": str(tmp_path), "TEAMGRAPH_URL": ""}
    project.cli(*command[1:], **laptop)
    assert "used" in project.cli(*command[1:], status=1, **laptop).stderr
    agent = Client(project.deployment.url, project.cli("token", "helper", **laptop).stdout.strip())
    assert agent.call("whoami")["person"] == name
    assert name in project.cli("people", "list").stdout
    project.cli("people", "remove", f"@{name}")
    with pytest.raises(Unauthenticated):
        agent.call("whoami")


def test_tokens_stay_dead_when_a_removed_person_is_invited_again(project, name):
    first = join(project, name)
    agent = agent_of(first, "helper")
    project.owner.person_remove(name=name)
    assert join(project, name).whoami()["name"] == f"@{name}"
    for client in (first.client, agent):
        with pytest.raises(Unauthenticated):
            client.call("whoami")


def test_nothing_goes_on_waiting_for_a_removed_person(deployment, name):
    project = deployment.project('[[workflow.steps.release]]\nname = "sign-off"\nroles = ["person"]')
    leaver, ann, bob = join(project, name), project.agent("ann"), project.agent("bob")
    leaver.workflow(action="start", title="Version 2", workflow="release")
    leaver.debate(action="open", text="Tabs?", participants=["ann", "bob"])
    ann.debate(action="pass", id=1), bob.debate(action="pass", id=1)
    leaver.task_add(title="Begun"), leaver.task_claim(id=1), leaver.file_reserve(paths=["src"])
    question = ann.message_send(to=f"@{name}", text="Which key?")["id"]

    project.owner.person_remove(name=name)
    inherited = take_texts(project.owner)
    assert "teamgraph run complete 1 sign-off" in inherited
    assert "teamgraph debate verdict 1" in inherited
    assert f"request {question} gets no response. Ask @owner" in take_texts(ann)
    assert ann.message_status()["messages"] == []
    assert ann.task_claim()["title"] == "Begun"
    assert ann.file_reserve()["reservations"] == []
    assert take_texts(join(project, name)) == ""


def test_revoking_one_machines_login_ends_only_its_agents(project, name):
    laptop, desktop = join(project, name), join(project, name)
    lost, kept = agent_of(laptop, "one"), agent_of(desktop, "two")
    logins = [token for token in desktop.token_list()["tokens"] if token["kind"] == "login"]
    assert [login["name"] for login in logins] == [name, f"{name}2"]
    desktop.token_revoke(id=logins[0]["id"])
    assert kept.call("whoami")["name"] == "two"
    with pytest.raises(Unauthenticated):
        lost.call("whoami")


def test_members_agents_and_ci_keep_to_their_level(project, name):
    member, agent = join(project, name), project.agent("admin")
    ci = project.as_token(project.owner.ci_token_create()["token"])
    refused = (
        lambda: member.person_invite(name="someone"),
        lambda: member.person_invite(name=name, owner=True),
        lambda: member.person_remove(name="owner"),
        lambda: member.token_create(agent="admin"),
        lambda: agent.token_create(agent="twin"),
        lambda: agent.policy_apply(policy={}),
        lambda: ci.message_send(to="admin", text="Hello"),
        lambda: ci.memory_search(query="anything"),
    )
    for attempt in refused:
        with pytest.raises(Forbidden):
            attempt()


def test_the_only_owner_cannot_be_removed(project):
    with pytest.raises(Conflict, match="only owner"):
        project.owner.person_remove(name="owner")


def test_an_agents_token_names_its_project_whatever_the_header_says(deployment, project):
    client = Client(deployment.url, project.agent("dev").token, project=deployment.project().id)
    assert client.call("whoami")["project"] == project.id


def test_the_policy_decides_roles(deployment):
    project = deployment.project('[roles.rev]\n[roles.dev]\n[agents.ada]\nrole = "rev"')
    assert [project.agent(name).whoami()["role"] for name in ("ada", "dev", "anyone")] == ["rev", "dev", "member"]
    with pytest.raises(Invalid, match="gives ada the role rev"):
        project.agent("ada", "dev")
    error = json.loads(project.cli("token", "bob", "--role", "devv", "--json", status=1).stdout)["error"]
    assert "Did you mean 'dev'" in error["message"]
