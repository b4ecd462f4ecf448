"""The deployment that the faults strike, and the supervisor that brings it back."""

import json
import signal
import time
from collections import Counter

from teamgraph_cli.stack.nats_config import nats_command
from teamgraph_core.client.http import Client
from teamgraph_core.errors import TeamgraphError
from tests.support.deployment import Deployment, free_port
from tests.support.neo4j import Neo4jProcess

REPLICAS = {"gateway": 2, "broker": 2, "memory": 2, "ingestion": 1, "maintenance": 1}
_RECOVERY_S = 300
_SETTINGS = {
    # Often enough that faults strike snapshots and maintenance cycles too.
    "TEAMGRAPH_SNAPSHOT_EVERY": "100",
    "TEAMGRAPH_MAINTENANCE_EVERY_S": "60",
    # A lease that lapsed would let a second agent claim a task, and rightly so.
    "TEAMGRAPH_LEASE_S": "86400",
}


class Stage(Deployment):
    """SQLite comes with one NATS server, as on a laptop, and Neo4j with three, as for a team.

    A process is named `PROGRAM-N`. All data is under `disk`, and the logs are not.
    """

    def __init__(self, folder, disk, store):
        super().__init__(folder, *REPLICAS, settings=_SETTINGS)
        self.disk = disk
        self.index = disk / "home" / "index"
        self.neo4j = Neo4jProcess(disk / "neo4j") if store == "neo4j" else None
        self.gateways = [self.url, f"http://127.0.0.1:{free_port()}"]
        self.unexpected_exits = Counter()
        self._nodes = {f"nats-{n}": (free_port(), free_port()) for n in range(1, 4 if self.neo4j else 2)}
        self._replicas = [f"{service}-{n + 1}" for service, count in REPLICAS.items() for n in range(count)]
        self.settings |= {
            "TEAMGRAPH_HOME": str(disk / "home"),
            "TEAMGRAPH_NATS_URL": ",".join(f"nats://127.0.0.1:{port}" for port, _ in self._nodes.values()),
            "TEAMGRAPH_NATS_REPLICAS": str(len(self._nodes)),
            **(self.neo4j.env if self.neo4j else {}),
        }

    def __enter__(self):
        try:
            self._start_missing()
            self.owner = Client(self.url, self._retried(self._bootstrap)["token"])
            self.recover()
        except BaseException:
            self.__exit__()
            raise
        return self

    def names(self, *programs):
        everything = [*self._nodes, *(["neo4j-1"] if self.neo4j else []), *self._replicas]
        return [name for name in everything if not programs or name.partition("-")[0] in programs]

    def pause(self, name, seconds):
        self.processes[name].send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        self.processes[name].send_signal(signal.SIGCONT)

    def recover(self):
        """Start whatever is not running, and wait until every replica is ready and the bus takes a write."""
        self._retried(self._require_ready)

    def _retried(self, attempt):
        deadline = time.monotonic() + _RECOVERY_S
        while True:
            self._start_missing()
            try:
                return attempt()
            except (TeamgraphError, TimeoutError) as error:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"The deployment did not recover within {_RECOVERY_S} s: {error}") from error
            time.sleep(0.2)

    def _bootstrap(self):
        return self.call_as_service("owner_bootstrap", name="owner")

    def _require_ready(self):
        replicas = self.owner.call("status", timeout_s=10)["services"]
        ready = {replica["pid"] for replica in replicas if replica["ready"]}
        if waiting := [name for name in self._replicas if self.processes[name].pid not in ready]:
            raise TimeoutError(f"{waiting} are not ready: {[each['problems'] for each in replicas]}")
        self.owner.call("ci_token_create", {"name": "probe"}, timeout_s=10)

    def _start_missing(self):
        for name in self.names():
            if name in self.processes and self.processes[name].poll() is not None:
                self.unexpected_exits[name.partition("-")[0]] += 1
                self.kill(name)
            if name not in self.processes:
                self._start(name)

    def _start(self, name):
        program, _, number = name.partition("-")
        if program == "nats":
            self._spawn(name, self._nats_command(name), {})
        elif program == "neo4j":
            self.processes[name] = self.neo4j.launch()
        else:
            url = self.gateways[int(number) - 1]
            self.launch(program, name=name, settings={"TEAMGRAPH_URL": url})

    def _nats_command(self, name):
        port, route_port = self._nodes[name]
        command = nats_command(self._nats_server, self.disk / name, port, self.settings["TEAMGRAPH_NATS_TOKEN"])
        if len(self._nodes) > 1:
            file = self.disk / name / "nats.conf"
            routes = [f"nats://127.0.0.1:{route}" for _, route in self._nodes.values()]
            cluster = {"name": "teamgraph", "listen": f"127.0.0.1:{route_port}", "routes": routes}
            file.write_text(json.dumps(json.loads(file.read_text()) | {"server_name": name, "cluster": cluster}))
        return command
