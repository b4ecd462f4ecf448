import hashlib
from unittest import mock

from teamgraph_core.local.digests import digest

TOKEN = "tg_" + "a1B2" * 10
EXPECTED = hashlib.sha256(TOKEN.encode()).hexdigest()


def test_a_digest_is_computed_once_and_its_text_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path))
    assert digest(TOKEN) == EXPECTED[:16]

    with mock.patch("hashlib.sha256", None):
        assert digest(TOKEN, 32) == EXPECTED[:32]
    (file,) = tmp_path.rglob("*.json")
    assert TOKEN not in f"{file}{file.read_text()}"
    assert digest(TOKEN[::-1]) != digest(TOKEN)


def test_a_home_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "file"))
    assert digest(TOKEN) == EXPECTED[:16]
