"""The compose files' own commands, environments and health checks, run as plain processes.

Only what a container would provide is replaced: each `host:port` becomes a port on loopback, and each mount a folder.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from teamgraph_contracts.catalog import service_names
from teamgraph_core.client.credentials import load_login
from teamgraph_core.client.http import Client
from tests.support.deployment import COMMAND, Deployment, free_port
from tests.support.neo4j import Neo4jProcess, skip_unless_in_ci
from tests.support.waiting import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"

_DOCKER_PLUGINS = ("/usr/libexec/docker/cli-plugins", "/usr/lib/docker/cli-plugins", "~/.docker/cli-plugins")
_COMPOSE = shutil.which(
    "docker-compose", path=os.pathsep.join([os.environ["PATH"], *map(os.path.expanduser, _DOCKER_PLUGINS)])
)


class DeployFolder:
    """A copy of deploy/, in which up.sh meets a `docker` that only records what it is asked."""

    def __init__(self, folder):
        if not _COMPOSE:
            skip_unless_in_ci("Tests of deploy/ need `docker-compose`, which is not installed. Docker is not needed.")
        self.path = shutil.copytree(DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns(".env", "settings.env"))
        self._asked = folder / "docker.log"
        self._docker = folder / "docker"
        self._docker.write_text(f'#!/bin/sh\necho "$*" >>{shlex.quote(str(self._asked))}\n')
        self._docker.chmod(0o700)

    def up(self, *arguments):
        """Run up.sh, and return its docker commands. Raises CalledProcessError."""
        self._asked.write_text("")
        path = f"{self._docker.parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run([self.path / "up.sh", *arguments], env={"PATH": path}, capture_output=True, check=True)
        return self._asked.read_text().splitlines()

    def configure(self, file, **settings):
        with (self.path / file).open("a") as lines:
            lines.writelines(f"{name}={value}\n" for name, value in settings.items())

    def services(self):
        """The model as Compose itself validates and resolves it."""
        command = [_COMPOSE, "config", "--format", "json"]
        done = subprocess.run(command, cwd=self.path, env={}, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)["services"]


class ComposedDeployment(Deployment):
    """Nothing runs until `run` names it. A container is `SERVICE`, or `SERVICE#2` for a further replica."""

    def __init__(self, folder, *up_arguments, scheme="http", **settings):
        super().__init__(folder)
        self.settings = {}
        self.deploy = DeployFolder(self.folder)
        self._asked = self.deploy.up(*up_arguments)
        self.url = self.client_settings["TEAMGRAPH_URL"] = self.url.replace("http", scheme)
        self.deploy.configure(".env", PUBLIC_URL=self.url)
        self.deploy.configure("settings.env", **settings)
        self._model = self.deploy.services()
        user, _, password = self._model["neo4j"]["environment"]["NEO4J_AUTH"].partition("/")
        self.neo4j = Neo4jProcess(self.folder / "neo4j", password)
        assert user == self.neo4j.env["NEO4J_USER"]
        self._ports = defaultdict(free_port)
        self._ports["gateway", "8477"] = int(self.url.rpartition(":")[2])
        self._ports["neo4j", "7687"] = self.neo4j.port

    def __enter__(self):
        return self

    def __exit__(self, *error):
        super().__exit__(*error)
        self.neo4j.kill()

    def containers(self, *programs):
        """Those that run one of these: `nats`, or a service's name. By default, every Teamgraph service."""
        return [
            name if replica == 1 else f"{name}#{replica}"
            for name, service in self._model.items()
            if name.partition("-")[0] in (programs or service_names())
            for replica in range(1, service.get("deploy", {}).get("replicas", 1) + 1)
        ]

    def run(self, *containers):
        """Start them without waiting."""
        for container in containers:
            self._spawn(container, *self._inside(container, self._service(container)["command"]))

    def execute(self, container, command):
        """Like `docker compose exec`."""
        command, environment = self._inside(container, command)
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)

    def is_healthy(self, container):
        kind, *command = self._service(container)["healthcheck"]["test"]
        assert kind == "CMD"
        return self._alive() and self.execute(container, command).returncode == 0

    def get(self, container, port, path):
        """Status and text of a page on one of the container's ports."""
        status, body = Client(self.address(container, port)).send("GET", path, None, {}, 10)
        return status, body.decode()

    def address(self, container, port):
        return f"http://127.0.0.1:{self._ports[container, str(port)]}"

    def disk(self, container):
        """Replicas share a volume in Docker. Here each has its own, as on machines of their own."""
        return self.folder / "containers" / container.replace("#", ".")

    def await_healthy(self, *containers):
        for container in containers:
            page = (8222, "/healthz") if container.startswith("nats") else (9477, "/readyz")
            eventually(lambda name=container, page=page: self._alive() and self.get(name, *page)[0] == 200, 180)

    def log_in(self, monkeypatch):
        """Run up.sh's command for the first owner, and then the line that it prints."""
        (bootstrap,) = (asked.split()[3:] for asked in self._asked if asked.startswith("compose exec -T "))
        printed = self.execute(bootstrap[0], bootstrap[1:])
        assert printed.returncode == 0, printed.stderr
        monkeypatch.setenv("TEAMGRAPH_HOME", str(self.home))
        subprocess.run(self._program(shlex.split(printed.stdout)), check=True)
        self.owner = Client(self.url, load_login(self.url).token)

    def _service(self, container):
        return self._model[container.partition("#")[0]]

    def _program(self, command):
        programs = {
            "teamgraph": COMMAND,
            "python": [sys.executable],
            "nats-server": [self._nats_server],
        }
        return [*programs[command[0]], *command[1:]]

    def _inside(self, container, command):
        service = self._service(container)
        root = self.disk(container)
        for mount in service["volumes"]:
            target = root / mount["target"].lstrip("/")
            target.mkdir(parents=True, exist_ok=True)
            for file in Path(mount["source"]).iterdir() if mount["type"] == "bind" else ():
                (target / file.name).write_text(self._translate(container, root, file.read_text()))
        environment = {name: self._translate(container, root, value) for name, value in service["environment"].items()}
        environment["TEAMGRAPH_HOME"] = str(root / "home" / "teamgraph" / ".teamgraph")
        return self._program([self._translate(container, root, word) for word in command]), environment

    def _translate(self, container, root, text):
        service = self._service(container)
        hosts = "|".join(self._model)
        own_ports = "|".join(map(str, _ports(service)))
        mounts = "|".join(mount["target"] for mount in service["volumes"])

        def replacement(found):
            if found["mount"]:
                return f"{root}{found['mount']}"
            if found["host"]:
                assert int(found["port"]) in _ports(self._model[found["host"]]), f"Nothing listens at {found[0]}."
                return f"127.0.0.1:{self._ports[found['host'], found['port']]}"
            return str(self._ports[container, found["own"]]) if found["own"] else "127.0.0.1"

        pattern = rf"(?<=[/@])(?P<host>{hosts}):(?P<port>\d+)|\b(?P<own>{own_ports})\b|(?<!\S)(?P<mount>{mounts})"
        return re.sub(rf"{pattern}|0\.0\.0\.0", replacement, text)


def _ports(service):
    return [*map(int, service.get("expose", ())), *(port["target"] for port in service.get("ports", ()))]
