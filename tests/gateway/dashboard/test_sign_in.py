"""Links, sessions and the page's headers, over plain HTTP."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import pytest

from teamgraph_core.client.http import Client
from teamgraph_core.errors import Forbidden
from teamgraph_gateway.dashboard.links import Link
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.directory import Directory, token_hash
from tests.support.project import Api


@pytest.fixture
def http(deployment):
    with httpx.Client(base_url=deployment.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def member(deployment, project):
    invitation = project.owner.person_invite(name=f"m{project.id}")["invitation"]
    return project.as_token(Client(deployment.url).log_in(invitation)["token"])


def code(person):
    return person.dashboard_link()["path"].partition("link=")[2]


def sign_in(http, **credential):
    """Returns the header that goes with the cookie."""
    return {"X-Teamgraph-Proof": http.post("/dashboard/sign-in", json=credential).raise_for_status().json()["proof"]}


def test_the_command_opens_a_link_to_this_project(project, http, tmp_path):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/opened\n')
    opener.chmod(0o755)

    url = project.cli("dashboard", BROWSER=str(opener), TEAMGRAPH_AGENT="dev").stdout
    project.cli("dashboard", "--no-open", BROWSER=str(opener))
    elsewhere = json.loads(project.cli("dashboard", "--json", cwd=tmp_path, BROWSER=str(opener)).stdout)["url"]

    assert (tmp_path / "opened").read_text() == url
    assert url.startswith(f"{project.deployment.url}/#/{project.id}/team?link=")
    assert elsewhere.startswith(f"{project.deployment.url}/#/?link=")
    proof = sign_in(http, link=url.strip().partition("link=")[2])
    assert http.post("/v1/whoami", headers=proof).json()["name"] == "@owner"


def test_a_link_lets_one_of_many_browsers_in(project, http):
    link = {"link": code(project.owner)}
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: http.post("/dashboard/sign-in", json=link).status_code, range(8))
    assert sorted(statuses) == [200, *[401] * 7]


def test_links_and_sessions_expire(deployment, member, http):
    async def age(link, session):
        async with deployment.bus() as bus:
            links = Bucket(bus.streams, "TG_DASHBOARD_LINKS", Link, ttl_s=300)
            for bucket, secret in ((links, link), (Directory(bus).grants, session)):
                await bucket.change(token_hash(secret), lambda it: it.replace(expires=datetime.now(UTC)))

    link, proof = code(member), sign_in(http, link=code(member))
    asyncio.run(age(link, ".".join([*http.cookies.values(), *proof.values()])))

    assert "expired" in http.post("/dashboard/sign-in", json={"link": link}).json()["error"]["message"]
    assert http.post("/v1/whoami", headers=proof).status_code == 401
    sign_in(http, token=member.token)
    assert sorted(each["kind"] for each in member.token_list()["tokens"]) == ["dashboard", "login"]


def test_the_cookie_is_out_of_reach_and_of_no_use_alone(deployment, member, http):
    response = http.post("/dashboard/sign-in", json={"token": f" {member.token}\n"})
    proof, [(name, cookie)] = {"X-Teamgraph-Proof": response.json()["proof"]}, http.cookies.items()

    assert {"httponly", "samesite=strict"} <= set(response.headers["set-cookie"].lower().split("; "))
    assert name == f"teamgraph_{httpx.URL(deployment.url).port}"
    assert member.token not in cookie + response.text
    assert http.post("/v1/whoami", headers=proof).status_code == 200
    assert http.post("/v1/whoami").status_code == 401
    assert http.post("/v1/whoami", headers={"Authorization": f"Bearer {cookie}"}).status_code == 401
    assert http.post("/dashboard/sign-in", json={"token": cookie}).status_code == 401
    assert http.post("/v1/whoami", headers=proof | {"Origin": "http://127.0.0.1:1"}).status_code == 403
    http.cookies.clear()
    assert http.post("/v1/whoami", headers=proof).status_code == 401


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_secure_where_the_browser_speaks_https(deployment, http, scheme):
    origin = {"Origin": deployment.url.replace("http", scheme)}
    response = http.post("/dashboard/sign-in", json={"token": deployment.owner.token}, headers=origin)
    assert ("; Secure" in response.headers["set-cookie"]) == (scheme == "https")


def test_a_session_may_do_what_its_person_may(project, member, http):
    proof = sign_in(http, link=code(member)) | {"X-Teamgraph-Project": project.id}
    assert http.post("/v1/board_list", headers=proof).status_code == 200
    assert http.post("/v1/ci_token_create", headers=proof).status_code == 403


@pytest.mark.parametrize("ending", ["sign-out", "dashboard", "login"])
def test_a_session_ends_on_the_server(member, http, ending):
    proof, cookies = sign_in(http, link=code(member)), dict(http.cookies)
    if ending == "sign-out":
        http.post("/dashboard/sign-out", headers=proof).raise_for_status()
        assert not http.cookies
    else:
        member.token_revoke(id=next(each["id"] for each in member.token_list()["tokens"] if each["kind"] == ending))
    http.cookies = cookies
    assert http.post("/v1/whoami", headers=proof).status_code == 401


def test_only_a_person_signs_in_and_a_link_is_no_token(deployment, project, http):
    dev = project.agent("dev")
    with pytest.raises(Forbidden):
        dev.dashboard_link()
    for credential, status, explanation in [
        ({"token": dev.token}, 403, "for people"),
        ({"token": project.owner.ci_token_create()["token"]}, 403, "for people"),
        ({"token": code(Api(deployment.owner))}, 401, "unknown"),
        ({"link": deployment.owner.token}, 401, "used already"),
        ({}, 400, "either"),
        ([], 400, "dictionary"),
    ]:
        response = http.post("/dashboard/sign-in", json=credential)
        assert (response.status_code, explanation in response.text) == (status, True), response.text
    assert not http.cookies


def test_the_page_allows_nothing_inline_or_from_elsewhere(http):
    page = http.get("/")
    policy = dict(part.split(" ", 1) for part in page.headers["content-security-policy"].split("; "))
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    assert policy["default-src"] == policy["frame-ancestors"] == policy["trusted-types"] == "'none'"
    linked = re.findall(r'(?:src|href)="(.*?)"', page.text)
    assert linked
    for path in linked:
        assert http.get(f"/{path}").headers["content-security-policy"] == page.headers["content-security-policy"]
    for path in ("nothing.js", "%2e%2e/sessions.py", "%00", "ui/"):
        assert http.get(f"/dashboard/{path}").json()["error"]["code"] == "not_found"
