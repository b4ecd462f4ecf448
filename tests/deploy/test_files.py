"""What the files in deploy/ say, read through Compose itself."""

import subprocess

import pytest

from teamgraph_contracts.catalog import service_names
from tests.deploy.compose import DEPLOY, DeployFolder


@pytest.fixture
def deploy(tmp_path):
    return DeployFolder(tmp_path)


@pytest.fixture(params=[(), ("--cluster",)], ids=["single", "cluster"])
def services(deploy, request):
    deploy.up(*request.param)
    return deploy.services()


def test_each_service_has_a_container_of_its_own(services):
    commands = {" ".join(service["command"]) for service in services.values() if service["image"] == "teamgraph"}

    assert commands >= {f"teamgraph serve {name}" for name in service_names()}


def test_every_container_is_checked_restarted_and_published_on_loopback_only(services):
    assert services
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["restart"] == "unless-stopped"
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    assert "ports" not in services["nats"]


def test_each_database_keeps_its_data_in_a_volume_of_its_own(services):
    databases = [service for service in services.values() if service["image"] != "teamgraph"]

    volumes = {mount["source"] for each in databases for mount in each["volumes"] if mount["target"] == "/data"}

    assert len(volumes) == len(databases)


def test_only_memory_holds_the_graphs_password(services):
    password = services["memory"]["environment"]["NEO4J_PASSWORD"]

    assert {name for name, service in services.items() if password in str(service)} == {"memory", "neo4j"}


def test_the_neo4j_in_the_container_is_the_one_that_is_tested(services):
    version = services["neo4j"]["image"].removeprefix("neo4j:").removesuffix("-community")

    assert f"<neo4j.version>{version}<" in (DEPLOY / "neo4j" / "pom.xml").read_text()


def test_secrets_are_private_made_once_and_differ_between_deployments(deploy, tmp_path):
    deploy.up()
    first = (deploy.path / ".env").read_text()
    deploy.up()
    (tmp_path / "other").mkdir()
    other = DeployFolder(tmp_path / "other")
    other.up()

    assert (deploy.path / ".env").read_text() == first
    assert (deploy.path / ".env").stat().st_mode & 0o077 == 0
    assert other.services()["nats"]["environment"]["NATS_TOKEN"] not in first


def test_an_upgrade_invites_nobody_unless_asked(deploy):
    def invited(*arguments):
        return [asked.split()[-1] for asked in deploy.up(*arguments) if "bootstrap" in asked]

    assert [invited("ada"), invited(), invited("grace")] == [["ada"], [], ["grace"]]


def test_a_single_server_is_not_turned_into_an_empty_cluster_by_accident(deploy):
    deploy.up()

    with pytest.raises(subprocess.CalledProcessError) as refusal:
        deploy.up("--cluster")

    assert b"starts with an empty bus" in refusal.value.stderr
