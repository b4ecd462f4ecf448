"""The configuration of a private nats-server: loopback only, authenticated, and durable."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.errors import Unavailable
from teamgraph_core.local.home import private_folder, write_private

_MIN_VERSION = (2, 9, 0)
_FIRST_WITH_SYNC_INTERVAL = (2, 10, 0)


class PrivateBus(NamedTuple):
    port: int
    token: str

    @property
    def url(self) -> str:
        return f"nats://127.0.0.1:{self.port}"


def nats_version(program: Path) -> tuple[int, ...]:
    """Return the program's version. Raises Unavailable if it is not a nats-server that we can use."""
    try:
        printed = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30, check=False).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"{program} does not run ({error}): set TEAMGRAPH_NATS_SERVER to one that does.") from error
    found = re.search(r"nats-server\D+(\d+)\.(\d+)\.(\d+)", printed)
    version = tuple(map(int, found.groups())) if found else ()
    if version < _MIN_VERSION:
        raise Unavailable(f"{program} is not nats-server 2.9 or later: set TEAMGRAPH_NATS_SERVER to one that is.")
    return version


def nats_command(program: Path, folder: Path, port: int, token: str) -> list[str]:
    """Write the configuration of a server that keeps its data in `folder`, and return the command that runs it."""
    jetstream: dict[str, str | int] = {"store_dir": str(private_folder(folder))}
    # The default is a share of what is free at the start, which is next to nothing after a full disk.
    jetstream["max_file_store"] = shutil.disk_usage(folder).total
    if nats_version(program) >= _FIRST_WITH_SYNC_INTERVAL:
        jetstream["sync_interval"] = "always"
    settings = {
        "listen": f"127.0.0.1:{port}",
        "authorization": {"token": token},
        "max_payload": 8 * 1024 * 1024,
        "jetstream": jetstream,
    }
    # The server's format takes JSON, which spares us its quoting rules.
    write_private(folder / "nats.conf", json.dumps(settings, indent=2, ensure_ascii=False))
    return [str(program), "--config", str(folder / "nats.conf")]
