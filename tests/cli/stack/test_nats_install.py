import hashlib
import io
import platform
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from teamgraph_cli.stack import nats_install
from teamgraph_cli.stack.nats_config import nats_version
from teamgraph_cli.stack.nats_install import VERSION, find_nats_server, install_nats_server
from teamgraph_core.errors import Unavailable

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
RELEASE = f"nats-server-{VERSION}-{sys.platform}-{ARCHITECTURE}"


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH of a machine that has no nats-server."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("TEAMGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TEAMGRAPH_NATS_SERVER", raising=False)
    monkeypatch.setattr(nats_install, "_SYSTEM_FOLDERS", (str(tmp_path / "sbin"),))
    return tmp_path / "bin"


@pytest.fixture
def release(tmp_path, programs, monkeypatch):
    """The folder of a release, served on loopback."""
    folder = tmp_path / "releases" / VERSION
    folder.mkdir(parents=True)
    program = f"#!/bin/sh\necho nats-server: {VERSION}\n".encode()
    with tarfile.open(folder / f"{RELEASE}.tar.gz", "w:gz") as tar:
        member = tarfile.TarInfo(f"{RELEASE}/nats-server")
        member.size = len(program)
        tar.addfile(member, io.BytesIO(program))
    digest = hashlib.sha256((folder / f"{RELEASE}.tar.gz").read_bytes()).hexdigest()
    (folder / "SHA256SUMS").write_text(f"{'0' * 64}  another.zip\n{digest}  {RELEASE}.tar.gz\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("TEAMGRAPH_NATS_RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield folder
        server.shutdown()


def test_the_official_release_is_installed_once_and_then_found(release):
    assert find_nats_server() is None
    said = []
    installed = install_nats_server(said.append)
    assert nats_version(installed) == (2, 15, 3)
    assert find_nats_server() == installed == install_nats_server(said.append)
    assert len(said) == 1


def test_a_release_that_fails_its_checksum_is_not_installed(release):
    with (release / f"{RELEASE}.tar.gz").open("ab") as archive:
        archive.write(b"tampered")
    with pytest.raises(Unavailable, match="does not match its published checksum"):
        install_nats_server(print)
    assert find_nats_server() is None


def test_go_builds_the_pinned_version_where_it_is_present(release, programs):
    script(programs / "go", 'echo "$@" > "$GOBIN/nats-server"')
    assert install_nats_server(print).read_text() == f"install github.com/nats-io/nats-server/v2@{VERSION}\n"


def test_the_release_is_used_when_go_fails(release, programs):
    script(programs / "go", "echo too old >&2; exit 1")
    assert nats_version(install_nats_server(print)) == (2, 15, 3)


def test_with_neither_one_line_says_how_to_install_it(release, programs):
    script(programs / "go", "echo first >&2; echo too old >&2; exit 1")
    (release / "SHA256SUMS").unlink()
    with pytest.raises(Unavailable, match=r"too old.*HTTP 404.*apt install nats-server") as raised:
        install_nats_server(print)
    assert "\n" not in raised.value.message


def test_a_system_folder_off_the_path_is_searched(programs):
    (programs.parent / "sbin").mkdir()
    program = script(programs.parent / "sbin" / "nats-server", "")
    assert find_nats_server() == program


def test_a_setting_that_names_no_program_is_refused(programs, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_NATS_SERVER", str(programs / "missing"))
    with pytest.raises(Unavailable, match="TEAMGRAPH_NATS_SERVER"):
        find_nats_server()
