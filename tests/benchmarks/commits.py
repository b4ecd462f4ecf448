"""Measures what a repository's commits cost: processor time in all processes, and the delay of searches meanwhile."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

import psutil

from teamgraph_core.indexing.limits import DEFAULT_COMMITS
from tests.support.local_stack import LocalHome
from tests.support.scratch import scratch_folder

_QUERY = "where is the configuration read"


class Meter:
    """The processor time of the stack, and of this process's commands with their git processes."""

    def __init__(self, home):
        self._processes = home.processes()

    def read(self):
        own = psutil.Process().cpu_times()
        stack = {name: sum(process.cpu_times()[:2]) for name, process in self._processes.items()}
        return stack | {"command and git": own.children_user + own.children_system}

    def of(self, work):
        before = self.read()
        work()
        return {name: seconds - before[name] for name, seconds in self.read().items()}


def set_limit(home, commits):
    (home.root / "teamgraph.toml").write_text(f'[project]\nid = "measured"\nhistory = {commits}\n')


def search_ms(owner):
    started = time.perf_counter()
    owner.memory_search(query=_QUERY)
    return 1000 * (time.perf_counter() - started)


def show(title, seconds):
    parts = ", ".join(f"{name} {each:.1f}" for name, each in seconds.items() if each >= 0.05)
    print(f"{title}: {sum(seconds.values()):.1f} s ({parts})", flush=True)


def measure(home, commits):
    set_limit(home, 0)
    home.cli("init", "--client", "claude")
    home.cli("index", "--wait")
    meter, owner = Meter(home), home.owner()
    show("An index without history", meter.of(lambda: home.cli("index", "--wait")))
    set_limit(home, commits)
    home.cli("apply")
    show("With all commits and their vectors", meter.of(lambda: home.cli("index", "--wait")))
    print(owner.commits_status())
    subprocess.run(["git", "commit", "-qm", "One more", "--allow-empty"], cwd=home.root, check=True)
    show("With one more commit", meter.of(lambda: home.cli("index", "--wait")))

    set_limit(home, 0)
    home.cli("apply")
    before = [search_ms(owner) for _ in range(30)]
    set_limit(home, commits)
    home.cli("apply")
    home.cli("index")
    during = []
    while not (status := owner.commits_status())["current"] or not during:
        during.append(search_ms(owner))
        time.sleep(0.5)
    home.cli("index", "--wait")
    after = [search_ms(owner) for _ in range(30)]
    print(f"A search's median: {statistics.median(before):.0f} ms before, {statistics.median(after):.0f} ms after")
    print(
        f"While {status['commits']:,} commits come: first {during[0]:.0f} ms, "
        f"median {statistics.median(during):.0f} ms, slowest {max(during):.0f} ms of {len(during)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=DEFAULT_COMMITS)
    arguments = parser.parse_args()
    with scratch_folder() as folder, LocalHome(folder) as home:
        home.root = folder / "measured"
        subprocess.run(["git", "clone", "-q", "--shared", arguments.repository, home.root], check=True)
        measure(home, arguments.commits)


if __name__ == "__main__":
    main()
