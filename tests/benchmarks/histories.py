"""Prompts that are asked of whole public repositories, each at a commit of its own."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from teamgraph_memory.index.roles import is_test
from tests.benchmarks.corpora import Question, read_data
from tests.support.indexing import index, index_history

PROMPTS = Path(__file__).with_name("prompts")
LEFT_OUT = Path(__file__).with_name("left_out.json")
"""For each repository, the weights that `make fit` found without it."""
MINED = {
    "honojs/hono": "TypeScript",
    "vuejs/core": "TypeScript",
    "caddyserver/caddy": "Go",
    "cli/cli": "Go",
    "clap-rs/clap": "Rust",
    "tokio-rs/tokio": "Rust",
}
"""The repositories whose commit subjects serve as one-line requests."""

_REQUESTS = 50
_FEWEST_WORDS = 5
_MOST_FILES = 3
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs)$")
_NOT_PRODUCT = re.compile(r"(?:^|/)(?:docs?|examples?|bench(?:es|marks?)?|[\w-]*tests?(?:-[\w-]+)?)/")
_PREFIX = re.compile(r"^(?:\[[^\]]*\] *|[\w/,. -]{1,30}(?:\([^)]*\))?!?: +)")
_NUMBER = re.compile(r" *\(?#\d+\)?")
_NEITHER_FIX_NOR_FEATURE = re.compile(
    r"^(?:chore|docs?|tests?|ci|build|style|refactor|release|revert|merge|bump|deps)\b"
    r"|\b(?:typos?|lint\w*|clippy|comments?|docs?|documentation|tests?|review|feedback)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stage:
    commit: str
    questions: list[Question]


@dataclass(frozen=True)
class History:
    name: str
    clone: Path
    stages: list[Stage]
    """Oldest first, so that no later commit is ever indexed."""


def reports(data, clones):
    """Bug reports, each with the files of its fix."""
    return [
        _history(
            clones,
            entry["repo"],
            [
                Stage(each["commit"], [Question(each["text"], set(each["files"]), "report")])
                for each in entry["reports"]
            ],
        )
        for content in read_data(data, "issues-*.json")
        for entry in content["repos"]
    ]


def one_line_requests(clones):
    """The subjects of the newest fixes and features, asked of the tree before the oldest of them."""
    return [_history(clones, name, [_mine(_clone(clones, name), language)]) for name, language in MINED.items()]


def everyday_prompts(clones):
    """Model-labelled prompts: vague requests, and those that ask for documents, tests or configuration."""
    return [
        _history(
            clones,
            entry["repo"],
            [Stage(entry["commit"], [Question(p["text"], set(p["files"]), p["group"]) for p in entry["prompts"]])],
        )
        for entry in json.loads((PROMPTS / "asked.json").read_bytes())["repos"]
    ]


def why_questions(clones):
    """Model-labelled questions on why the code is as it is, each with the commits that answer it, for fitting.

    They are asked at the same commits as the everyday prompts. The test set, `why.json`, is on other repositories.
    """
    pinned = {each.name: each.stages[0].commit for each in everyday_prompts(clones)}
    found = []
    for entry in json.loads((PROMPTS / "why-tuning.json").read_bytes())["repos"]:
        clone = _clone(clones, entry["repo"])
        questions = [
            Question(each["text"], set(_git(clone, "rev-parse", *each["commits"]).split()), "why")
            for each in entry["questions"]
        ]
        found.append(History(clone.name, clone, [Stage(pinned[clone.name], questions)]))
    return found


def quiet_prompts(*parts):
    """Model-labelled prompts that need no file. The parts are `tuning`, `extra` and `held-out`."""
    return [line for part in parts for line in (PROMPTS / f"quiet-{part}.txt").read_text().splitlines()]


def is_source(path):
    """Whether the file is the product's own code, as opposed to a test, an example or a document."""
    return bool(_SOURCE.search(path)) and not is_test(path) and not _NOT_PRODUCT.search(path)


def indexed_stages(deployment, history, *, vectors, commits=True):
    """Move one checkout through the history, and yield its project and each stage once that is indexed."""
    project = empty_checkout(deployment, history)
    for stage in history.stages:
        print(f"Indexing {history.name} at {stage.commit[:8]}", file=sys.stderr)
        check_out(project, stage.commit)
        if commits:
            index_history(project)
        index(project, vectors=vectors)
        yield project, stage


def empty_checkout(deployment, history):
    """Make a project whose repository can read the clone's commits."""
    project = deployment.project(name=history.name)
    objects = _git(history.clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (project.root / ".git/objects/info/alternates").write_text(objects)
    return project


def check_out(project, commit):
    # A partial clone may lack a few large files, which are too large to be indexed anyway.
    subprocess.run(["git", "read-tree", "--reset", "-u", commit], cwd=project.root, capture_output=True)
    project.git("read-tree", "--reset", commit)
    project.git("update-ref", "HEAD", commit)
    project.apply("")


def _history(clones, name, stages):
    clone = _clone(clones, name)
    return History(clone.name, clone, stages)


def _clone(clones, name):
    clone = clones / name.partition("/")[2]
    return clone if clone.is_dir() else sys.exit(f"{clone} is missing. Clone {name} there, with its history.")


def _mine(clone, language):
    mined = []
    log = _git(clone, "log", "-3000", "--no-merges", "--no-renames", "--name-status", "--format=%x00%H %s")
    for entry in log.split("\0")[1:]:
        head, *changes = filter(None, entry.splitlines())
        commit, _, subject = head.partition(" ")
        request = _NUMBER.sub("", _PREFIX.sub("", subject))
        sources = {path: status for status, path in (change.split("\t") for change in changes) if is_source(path)}
        is_small = len(sources) <= _MOST_FILES and set(sources.values()) == {"M"}
        if is_small and len(request.split()) >= _FEWEST_WORDS and not _NEITHER_FIX_NOR_FEATURE.search(subject):
            mined.append((commit, Question(request, set(sources), language)))
        if len(mined) == _REQUESTS:
            break
    before = _git(clone, "rev-parse", f"{mined[-1][0]}^").strip()
    return Stage(before, [question for _, question in mined])


def _git(clone, *arguments):
    return subprocess.run(["git", *arguments], cwd=clone, check=True, capture_output=True, text=True).stdout
