"""A real Neo4j for tests: started by deploy/neo4j/run.sh, or the one that NEO4J_TEST_URI names."""

import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

from teamgraph_cli.stack.ports import free_port

RUN = Path(__file__).parents[2] / "deploy" / "neo4j" / "run.sh"
START_S = 240

# Read at import, before any fixture replaces HOME: Maven's settings and repository are under the real one.
_ENVIRONMENT = dict(os.environ)


class Neo4j:
    """A server that is running somewhere."""

    def __init__(self, uri, user, password):
        self.env = {"NEO4J_URI": uri, "NEO4J_USER": user, "NEO4J_PASSWORD": password}

    def query(self, cypher, **parameters):
        """Run Cypher as a person in Neo4j Browser would, and return the rows as dicts."""
        uri, *auth = self.env.values()
        with (
            GraphDatabase.driver(uri, auth=tuple(auth), notifications_min_severity="OFF") as driver,
            driver.session() as session,
        ):
            return session.run(cypher, parameters).data()

    def deployment(self):
        """The id of the bus that the store belongs to, if any."""
        return self.query("MATCH (s:_Store) RETURN max(s.deployment) AS id")[0]["id"]

    def unbind(self):
        """Let the next bus take the store."""
        self.query("MATCH (s:_Store) REMOVE s.deployment")

    def wipe(self):
        self.query("MATCH (n) WHERE NOT n:_TestDatabase CALL (n) { DETACH DELETE n } IN TRANSACTIONS")


class Neo4jProcess(Neo4j):
    """A server of the test's own, which keeps its port and data across restarts."""

    def __init__(self, folder, password=None, **settings):
        _require_java_and_maven()
        self.port = free_port()
        super().__init__(f"bolt://127.0.0.1:{self.port}", "neo4j", password or secrets.token_hex(8))
        self._folder = Path(folder)
        self._settings = settings
        self._log = self._folder / "console.log"
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def launch(self):
        """Start without waiting, and return the process."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [RUN, self._folder, str(self.port)],
                env=_ENVIRONMENT | self.env | self._settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        return self._process

    def start(self):
        """Start, unless launched already, and wait until queries are answered."""
        if self._process is None:
            self.launch()
        deadline = time.monotonic() + START_S
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.query("RETURN 1")
            except (DriverError, Neo4jError):
                time.sleep(0.2)
            else:
                return
        self.kill()
        pytest.fail(f"Neo4j did not start:\n{self._log.read_text()[-4000:]}")

    def stop(self):
        self._end(subprocess.Popen.terminate)

    def kill(self):
        self._end(subprocess.Popen.kill)

    def _end(self, send_signal):
        if self._process:
            send_signal(self._process)
            self._process.wait()
            self._process = None


def skip_unless_in_ci(reason):
    if _ENVIRONMENT.get("CI"):
        pytest.fail(f"{reason} In CI nothing may be skipped.")
    pytest.skip(reason)


def _require_java_and_maven():
    for program in ("java", "mvn"):
        if not shutil.which(program, path=_ENVIRONMENT.get("PATH")):
            skip_unless_in_ci(f"Tests on Neo4j need Java 17 or 21 and Maven, and `{program}` is not installed.")


def _claim_for_tests(server):
    if server.query("MATCH (n) RETURN 1 LIMIT 1") and not server.query("MATCH (n:_TestDatabase) RETURN 1"):
        pytest.fail("The tests erase the database at NEO4J_TEST_URI, and it holds data. Name an empty one.")
    server.query("MERGE (:_TestDatabase)")
    server.wipe()


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    if uri := _ENVIRONMENT.get("NEO4J_TEST_URI"):
        server = Neo4j(uri, _ENVIRONMENT.get("NEO4J_TEST_USER", "neo4j"), _ENVIRONMENT.get("NEO4J_TEST_PASSWORD", ""))
        _claim_for_tests(server)
        yield server
    else:
        with Neo4jProcess(tmp_path_factory.mktemp("neo4j")) as server:
            yield server
