"""The evaluation data: labelled queries over published packages, and questions about long conversations."""

import hashlib
import json
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath

from teamgraph_runtime.settings import cache_folder


@dataclass(frozen=True)
class Question:
    text: str
    relevant: set[str]
    group: str


@dataclass(frozen=True)
class Repository:
    name: str
    files: dict[str, bytes]
    questions: list[Question]


@dataclass(frozen=True)
class Conversation:
    name: str
    sessions: dict[str, list[dict[str, str]]]
    questions: list[Question]


def repositories(folder):
    return [
        Repository(
            entry["name"],
            _files(entry),
            [Question(q["query"], {*q["relevant"], *q["secondary"]}, entry["name"]) for q in entry["queries"]],
        )
        for data in read_data(folder, "code-*.json")
        for entry in data["repos"]
    ]


def conversations(folder):
    return [
        Conversation(
            entry["id"],
            {session["id"]: _turns(session) for session in entry["sessions"]},
            [
                Question(q["question"], set(q["evidence"]), data["categories"][str(q["category"])])
                for q in entry["questions"]
            ],
        )
        for data in read_data(folder, "locomo-*.json")
        for entry in data["conversations"]
    ]


def read_data(folder, pattern):
    if not (found := sorted(folder.glob(pattern))):
        sys.exit(f"{folder} holds no {pattern}. docs/benchmarks.md describes the data.")
    return [json.loads(file.read_bytes()) for file in found]


def _turns(session):
    time = datetime.strptime(session["date"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC).isoformat()
    return [
        {"id": t["id"], "speaker": t["speaker"], "text": f"{t['text']} {t.get('caption', '')}".strip(), "time": time}
        for t in session["turns"]
    ]


def _files(entry):
    files = {}
    with tarfile.open(_archive(entry)) as archive:
        for member in archive:
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            if member.isfile() and path.is_relative_to(entry["root"]) and path.suffix in entry["extensions"]:
                files[str(path.relative_to(entry["root"]))] = archive.extractfile(member).read()
    return files


def _archive(entry):
    """The package's source, fetched once with its registry's own client."""
    folder = cache_folder() / "eval" / entry["name"]
    folder.mkdir(parents=True, exist_ok=True)
    fetch = {
        "pypi": [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", entry["name"]],
        "npm": ["npm", "pack", "--silent"],
    }
    if not _with_checksum(folder, entry):
        subprocess.run([*fetch[entry["registry"]], entry["package"]], cwd=folder, check=True, stdout=sys.stderr)
    return _with_checksum(folder, entry) or sys.exit(f"{entry['package']} is not the archive that was labelled.")


def _with_checksum(folder, entry):
    matching = (f for f in folder.iterdir() if hashlib.sha256(f.read_bytes()).hexdigest() == entry["archive_sha256"])
    return next(matching, None)
