"""Whatever a caller sends, the answer is a result or an error that names the cause, and never a 500."""

import subprocess
import sys

import pytest

from teamgraph_contracts.catalog import public_operations
from tests.support.deployment import Deployment
from tests.support.indexing import indexed


@pytest.mark.timeout(600)
def test_generated_requests_find_no_server_error(tmp_path):
    # Generated calls revoke tokens and replace the policy, so they get a deployment of their own.
    with Deployment(tmp_path, together=True) as deployment:
        project = indexed(deployment, {"tax.py": "def tax():\n    return 1\n"})
        project.agent("dev").memory_save(text="Invoices round half-even")
        headers = [f"--header={name}: {value}" for name, value in project.owner.client.headers().items()]
        # What waits for an event would only be sat out.
        waiting = [f"--exclude-operation-id={name}" for name, each in public_operations().items() if each.waits]
        done = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{deployment.url}/openapi.json"),
                *("--checks=not_a_server_error", "--phases=fuzzing", "--mode=all", "--max-examples=15", "--seed=1"),
                *("--generation-database=none", "--no-shrink", "--suppress-health-check=all", "--request-timeout=60"),
                *headers,
                *waiting,
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
        assert project.owner.whoami()["owner"], "the run kept its login to the end"
        assert "Traceback" not in deployment.log("services")
