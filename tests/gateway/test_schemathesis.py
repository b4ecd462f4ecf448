"""Whatever a caller sends, the answer is a result or an error that names the cause, and never a 500."""

import os
import subprocess
import sys

import pytest

from teamgraph_contracts.catalog import public_operations
from tests.support.deployment import Deployment
from tests.support.indexing import indexed

EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "10")
# These end logins or point the services at other folders, so they come last but for a restore, which pauses all.
LAST = {"token_revoke", "person_remove", "project_register", "project_forget"}


def fuzz(api, operations, folder):
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{api.client.url}/openapi.json"),
            *("--checks=not_a_server_error", "--phases=fuzzing", "--mode=all", f"--max-examples={EXAMPLES}"),
            *("--seed=1", "--generation-database=none", "--no-shrink", "--suppress-health-check=all"),
            "--request-timeout=120",
            *(f"--header={name}: {value}" for name, value in api.client.headers().items()),
            *(f"--include-operation-id={name}" for name in operations),
        ],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    assert f"Tested: {len(operations)}\n" in done.stdout


@pytest.mark.timeout(1800)
def test_generated_requests_find_no_server_error(tmp_path):
    with Deployment(tmp_path, together=True, settings={"TEAMGRAPH_EMBEDDER": "none"}) as deployment:
        project = indexed(deployment, {"tax.py": "def tax():\n    return 1\n"})
        # A call that waits for an event would only be sat out.
        operations = {name: each for name, each in public_operations().items() if not each.waits}
        tools = {name for name, each in operations.items() if each.is_tool}
        fuzz(project.agent("dev"), tools, tmp_path)
        fuzz(project.owner, operations.keys() - tools - LAST - {"restore_begin"}, tmp_path)
        assert project.owner.whoami()["owner"]
        fuzz(project.owner, LAST, tmp_path)
        fuzz(project.owner, {"restore_begin"}, tmp_path)
        assert "Traceback" not in deployment.log("services")
