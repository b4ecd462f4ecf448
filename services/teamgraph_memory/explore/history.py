"""Answers the `history` question: the commits that shaped a file or symbol, and who wrote them."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from teamgraph_contracts.operations.code import Contributor, PastCommit
from teamgraph_core.indexing.commit_messages import without_paths
from teamgraph_core.indexing.commits import MESSAGE_ONLY
from teamgraph_memory.code.members import with_members
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.explore.cochange import added_files, co_changes
from teamgraph_memory.history.log import CommitLog
from teamgraph_memory.history.records import CommitRecord

_HASH_DIGITS = 10
_MAX_AUTHORS = 5
_MAX_FILES = 100
"""A commit of more is a sweeping change, which shapes only the files that it adds."""
_HALF_LIFE_S = 2 * 365 * 86_400
_UPKEEP = re.compile(
    r"^(?:chore|style|ci|build|docs?)\b[^ ]*:"
    r"|\b(?:typos?|spelling|lint\w*|mypy|pyright|flake8|ruff|clippy|eslint|pre-commit|typing|type hints?)\b",
    re.IGNORECASE,
)


def history_of(log: CommitLog, view: CodeView, target: Entity, limit: int) -> dict[str, Any]:
    """Return the fields of the answer. The caller cuts its lists to the limit."""
    path = target.file.path
    touching = _file_commits(log, view, path)
    notices = _gaps(log, path)
    if not target.symbol:
        commits = [commit for commit in touching if _shapes(commit, path)]
        if left_out := len(touching) - len(commits):
            notices.append(f"Left out as a bot's, a version bump, a reformat or a sweeping change: {left_out}.")
    else:
        commits = _symbol_commits(log, view, target)
        notices += _symbol_caveats(target, touching)
    if not commits and log.commits():
        if not touching:
            notices.append(f"No stored commit of the tracked branch changed {path}.")
        elif target.symbol:
            notices.append(f"No commit is known to have changed {target.symbol}. Ask about {path} for its file's.")
    # A cherry-pick that was merged back is one change.
    commits = list({(commit.author, commit.time, commit.title): commit for commit in commits}.values())
    return {
        "history": [_past_commit(commit, view) for commit in _most_telling_first(commits, limit)],
        "authors": _contributors(commits)[: min(limit, _MAX_AUTHORS)],
        "changes_with": co_changes(log, path, view.has_file),
        "notices": notices,
    }


def renamed_file(log: CommitLog, view: CodeView, former_path: str) -> str | None:
    """Return today's path of the file that last had this one, if it is indexed and may be read."""
    last = next((commit for commit in log.commits() if former_path in commit.renamed_from), None)
    if not last or not view.may_read(former_path):
        return None
    path = last.files[last.paths.index(last.renamed_to[last.renamed_from.index(former_path)])]
    return path if view.has_file(path) else None


def _most_telling_first(commits: Sequence[CommitRecord], limit: int) -> list[CommitRecord]:
    """Put `limit` commits first, in their order: the oldest, which tells why the code came, and the newest of the rest.

    Upkeep gets a place only if there is room.
    """
    by_worth = [*commits[-1:], *sorted(commits[:-1], key=lambda commit: bool(_UPKEEP.search(commit.title)))]
    chosen = {commit.id for commit in by_worth[:limit]}
    return sorted(commits, key=lambda commit: commit.id not in chosen)


def _gaps(log: CommitLog, path: str) -> list[str]:
    """Say what memory lacks of a file's history, so that a short answer is not taken for a whole one."""
    stored = log.commits()
    if log.pending:
        return log.pending_notices()
    if not stored:
        if log.intake.tip and not log.intake.limit:
            return ["History is off. Set `history` under [project] in teamgraph.toml, and run `teamgraph apply`."]
        return ["No commits are stored. `teamgraph index` takes them in from a git repository that has some."]
    if any(path in added_files(commit) for commit in log.touching(path)[-1:]):
        return []
    since = _date(stored[-1])
    if log.intake.shallow:
        return [
            f"History was read from a shallow clone, and begins on {since}. "
            "For the rest, run `git fetch --unshallow` and `teamgraph index`."
        ]
    if stored[-1].parents:
        return [
            f"Only the newest {len(stored)} commits are stored, back to {since}. "
            "For more, raise `history` under [project] in teamgraph.toml."
        ]
    if any(commit.detail == MESSAGE_ONLY for commit in stored):
        return ["History was read from a partial clone, which does not tell the files of every commit."]
    return []


def _shapes(commit: CommitRecord, path: str) -> bool:
    return path in added_files(commit) or (not commit.noise and commit.file_count <= _MAX_FILES)


def _file_commits(log: CommitLog, view: CodeView, path: str) -> list[CommitRecord]:
    """Return a file's commits, and those made at its path to what has another name now, as after a file was split."""
    return [
        commit
        for commit in log.commits()
        if not commit.is_merge
        if path in commit.files or (path in commit.paths and view.may_read(commit.files[commit.paths.index(path)]))
    ]


def _symbol_commits(log: CommitLog, view: CodeView, target: Entity) -> list[CommitRecord]:
    """Return the commits that changed a symbol or its members, here and in the files that it was moved from."""
    name, path = _bare_name(target.symbol), target.file.path
    names = _own_names(view, target)
    found = {commit.id for file, own in names.items() for commit in _changing(log, file, own, name)}
    visited, commits = set(names), _changing(log, path, {name}, name)
    while commits and (source := _moved_from(commits[-1], name, visited, view)):
        visited.add(source)
        earlier = _changing(log, source, names[path], name)
        commits = earlier[earlier.index(commits[-1]) + 1 :]
        found.update(commit.id for commit in commits)
    return [commit for commit in log.commits() if commit.id in found]


def _own_names(view: CodeView, target: Entity) -> dict[str, set[str]]:
    """Return, by path, the bare names of a symbol and of those members that share theirs with nothing else there."""
    members = defaultdict(set)
    for member in with_members(view, target):
        members[member.file.path].add(member.symbol)
    names = {
        file.path: {*map(_bare_name, symbols)} - {*map(_bare_name, file.definitions.keys() - symbols)}
        for path, symbols in members.items()
        if (file := view.file(path))
    }
    names[target.file.path].add(_bare_name(target.symbol))
    return names


def _changing(log: CommitLog, path: str, names: Collection[str], name: str) -> list[CommitRecord]:
    """Return a file's commits that changed any of the names. Where the diff was not read, the subject must name it."""
    named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    return [
        commit
        for commit in log.touching(path)
        if not commit.noise and not commit.is_merge
        if (not commit.symbols_in(path).isdisjoint(names) if commit.symbols_known else named.search(commit.title))
    ]


def _moved_from(first: CommitRecord, name: str, visited: Collection[str], view: CodeView) -> str | None:
    """Return the one file that no longer has a name, and in which the symbol's first commit changed it too."""
    defining = {entity.file.path for entity in view.symbols(name)}.union(visited)
    others = [path for path in first.files if path not in defining and name in first.symbols_in(path)]
    return others[0] if len(others) == 1 and view.may_read(others[0]) else None


def _symbol_caveats(target: Entity, touching: Sequence[CommitRecord]) -> list[str]:
    caveats, name = [], _bare_name(target.symbol)
    if unread := sum(not commit.symbols_known and not commit.noise for commit in touching):
        caveats.append(
            f"The changed lines are unknown for {unread} of the file's {len(touching)} commits. "
            f"Those count only if their subject names {name}."
        )
    if sum(_bare_name(other) == name for other in target.file.definitions) > 1:
        caveats.append(f"The file defines {name} more than once, and the commits of all are listed.")
    return caveats


def _bare_name(qualified: str) -> str:
    return qualified.rpartition(".")[2]


def _past_commit(commit: CommitRecord, view: CodeView) -> PastCommit:
    hidden = (path for path in (*commit.paths, *commit.renamed_from) if not view.may_read(path))
    return PastCommit(
        id=commit.id,
        hash=commit.hash[:_HASH_DIGITS],
        date=_date(commit),
        author=commit.author,
        title=without_paths(commit.title, hidden),
        pull_request=commit.pull_request or None,
        reverts=(commit.reverts or "")[:_HASH_DIGITS] or None,
        reverted_by=(commit.reverted_by or "")[:_HASH_DIGITS] or None,
    )


def _contributors(commits: Sequence[CommitRecord]) -> list[Contributor]:
    """Rank authors by their commits. One counts half for every two years that it is older than the newest."""
    by_author = defaultdict(list)
    for commit in commits:
        if not commit.noise:
            by_author[commit.author].append(commit)
    newest = max((commit.committed for commit in commits), default=0)

    def weight(author: str) -> float:
        return sum(math.pow(0.5, (newest - commit.committed) / _HALF_LIFE_S) for commit in by_author[author])

    return [
        Contributor(name=author, commits=len(by_author[author]), latest=max(map(_date, by_author[author])))
        for author in sorted(by_author, key=weight, reverse=True)
    ]


def _date(commit: CommitRecord) -> str:
    return commit.time.partition("T")[0]
