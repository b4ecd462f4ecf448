"""Replays the newest commits of repositories, and checks what a first read would have said before each."""

import argparse
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path

from teamgraph_core.indexing.skipping import reason_by_path
from teamgraph_memory.explore.cochange import added_files, co_changes, growing_folders, is_focused
from teamgraph_memory.history.lineage import newest_first
from teamgraph_memory.history.records import CommitRecord
from tests.support.commits import commit_nodes, read_history

_READ, _REPLAYED = 3000, 500
_TOLD = 3


class Past:
    """A commit log that grows by one commit at a time."""

    def __init__(self):
        self._commits, self._by_file = [], {}

    def add(self, commit):
        self._commits.insert(0, commit)
        for path in set(commit.files):
            self._by_file.setdefault(path, []).insert(0, commit)

    def commits(self):
        return self._commits

    def touching(self, path):
        return self._by_file.get(path, [])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    total, times = Counter(), []
    print("| Repository | Edits | Speaks | Files named | Right | Folders named | Right |\n" + "|---" * 7 + "|")
    for clone in parser.parse_args().clones:
        counts = replay(clone, times)
        total += counts
        _print_row(clone.name, counts)
    _print_row("All", total)
    print(f"\nProcessor time for one file: {1000 * statistics.mean(times):.2f} ms, at most {1000 * max(times):.1f}.")


def replay(clone, times):
    nodes = commit_nodes(clone.name, read_history(clone, limit=_READ, symbols=False))
    commits = newest_first({node.props["hash"]: CommitRecord.from_node(node) for node in nodes})[::-1]
    today = set(
        subprocess.check_output(["git", "ls-tree", "-rz", "--name-only", "HEAD"], cwd=clone, text=True).split("\0")
    )
    last_change = {path: number for number, commit in enumerate(commits) for path in commit.files}
    past, counts = Past(), Counter()
    for number, commit in enumerate(commits):

        def is_indexed(path, now=number):
            return (path in today or last_change[path] >= now) and not reason_by_path(path, ())

        if number >= len(commits) - _REPLAYED and is_focused(commit):
            for path in filter(is_indexed, set(commit.files).difference(added_files(commit))):
                started = time.process_time()
                told = co_changes(past, path, is_indexed)[:_TOLD]
                times.append(time.process_time() - started)
                counts.update(edits=1, speaks=int(bool(told)))
                for each in told:
                    kind = "folders" if each.new_file else "files"
                    counts[kind] += 1
                    counts[f"right {kind}"] += each.path in {*commit.files, *growing_folders(commit, is_indexed)}
        past.add(commit)
    return counts


def _print_row(name, counts):
    def share(part, whole):
        return f"{counts[part] / counts[whole]:.2f}" if counts[whole] else "-"

    cells = [name, counts["edits"], share("speaks", "edits")]
    for kind in ("files", "folders"):
        cells += [counts[kind], share(f"right {kind}", kind)]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
