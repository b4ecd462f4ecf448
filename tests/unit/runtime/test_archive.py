"""The archive file by itself."""

import gzip
import io
from pathlib import Path

import pytest

from teamgraph_contracts.archive import Section
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_runtime.archive.file import ArchiveReader, write_archive
from tests.support import archives

ARCHIVE = Path(__file__).parents[2] / "formats" / "version_1" / "archive.jsonl.gz"
# The time, the level and the system in a gzip header say nothing of the content.
_FIRST_CHECKED_BYTE = 10


def check(content):
    return ArchiveReader(io.BytesIO(content), "the file").check()


@pytest.fixture
def header():
    return check(ARCHIVE.read_bytes()).header


@pytest.fixture
def small(tmp_path, header):
    with write_archive(tmp_path / "small", header) as archive:
        archive.add([b'{"id":"a","label":"Old"}', b'{"id":"b","label":"Gone"}'])
        archive.add([b'{"id":"a","label":"New"}', b'{"id":"b"}'])
        archive.end_section(Section(kind="graph", name="shop"))
    return tmp_path / "small"


def test_only_the_last_record_of_a_node_is_kept(small):
    assert archives.records(small, "graph") == {"shop": [{"id": "a", "label": "New"}]}


def test_a_change_to_any_byte_is_noticed(small):
    packed = small.read_bytes()
    for content, first in ((packed, _FIRST_CHECKED_BYTE), (gzip.decompress(packed), 0)):
        assert check(content).nodes == 1
        for position in range(first, len(content)):
            flipped = bytearray(content)
            flipped[position] ^= 0xFF
            for damaged in (content[:position], flipped):
                with pytest.raises(Invalid, match=r"the file is (damaged|not a Teamgraph archive)"):
                    check(damaged)


def test_lines_that_were_taken_out_or_added_are_noticed():
    lines = gzip.decompress(ARCHIVE.read_bytes()).splitlines(keepends=True)

    for edited in (lines[:-2] + lines[-1:], lines + lines):
        with pytest.raises(Invalid, match="checksum"):
            check(gzip.compress(b"".join(edited)))


def test_a_backup_that_fails_leaves_the_earlier_one(small, header):
    earlier = small.read_bytes()

    with pytest.raises(OSError, match="full"), write_archive(small, header):
        raise OSError("The disk is full")

    assert [file.read_bytes() for file in small.parent.iterdir()] == [earlier]


def test_another_kind_of_file_is_not_overwritten(tmp_path, header):
    (tmp_path / "notes.md").write_text("Mine")

    with pytest.raises(Conflict, match="left as it is"), write_archive(tmp_path / "notes.md", header):
        pass

    assert (tmp_path / "notes.md").read_text() == "Mine"
