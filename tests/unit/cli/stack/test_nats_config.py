import pytest

from teamgraph_cli.stack.nats_config import nats_command, nats_version
from teamgraph_core.errors import Unavailable


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(("version", "syncs"), [("2.9.10", False), ("2.15.3", True)])
def test_every_write_is_synced_where_the_server_can(tmp_path, version, syncs):
    program = script(tmp_path / "nats-server", f"echo nats-server: v{version}")
    nats_command(program, tmp_path / "bus", 4000, "made-up")
    settings = tmp_path / "bus" / "nats.conf"
    assert ('"sync_interval": "always"' in settings.read_text()) is syncs
    assert settings.stat().st_mode & 0o077 == 0


def test_a_server_that_is_too_old_is_refused(tmp_path):
    with pytest.raises(Unavailable, match=r"2\.9 or later"):
        nats_version(script(tmp_path / "nats-server", "echo nats-server: v2.2.0"))
