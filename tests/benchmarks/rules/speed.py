"""Times the whole `teamgraph gate` command on a 500-file change under 300 rules, against the released commit.

Run `python -m tests.benchmarks.rules.speed`. CPU time is that of the command, its git processes and the services.
"""

import argparse
import json
import os
import resource
import statistics
import time

import psutil
import tomlkit

from tests.formats.releases import RELEASED, install
from tests.support.deployment import Deployment
from tests.support.knowledge import tell
from tests.support.scratch import scratch_folder

FILES, RULES, FOLDERS, FUNCTIONS = 500, 300, 10, 30


def module(number, *, is_changed):
    """Return 150 lines of Python. The change rewrites a line in every third function, and adds an import and three."""
    lines = ["import json", *(["import decimal"] if is_changed else []), f"from shop.core import ledger{number % 7}"]
    for index in range(FUNCTIONS + 3 if is_changed else FUNCTIONS):
        rate = "rate" if is_changed and index % 3 == 0 else "1"
        lines += [
            "",
            f"def total_{number}_{index}(order, rate):",
            f"    amount = sum(item.price * {rate} for item in order.items if item.shelf == {number * 100 + index})",
            f"    audit.record('total_{number}_{index}', json.dumps(amount))",
            f"    return round(amount * {index + 1}, 2) + {number}",
        ]
    if is_changed and number == 0:
        lines.append("legacy_call_0(order)")
    return "\n".join(lines) + "\n"


def files(*, is_changed):
    return {f"src/part{n % FOLDERS}/module{n}.py": module(n, is_changed=is_changed) for n in range(FILES)}


def paths(number):
    """Half of the rules cover every changed file, and the others one folder."""
    return ["src"] if number % 2 == 0 else [f"src/part{number % FOLDERS}"]


def regex_rule(number):
    return {"paths": paths(number), "forbid": rf"\blegacy_call_{number}\("}


def mixed_rule(number):
    """Return a rule of each kind in turn, except `run` and `ask`, whose time is another program's."""
    checks = [
        {"kind": "line", "forbid": rf"\blegacy_call_{number}\("},
        {"kind": "code", "language": "python", "forbid": f"legacy_call_{number}($$$ARGUMENTS)"},
        {"kind": "import", "forbid": f"legacy_package_{number}"},
        {"kind": "together", "needs": [f"src/part{(number + 1) % FOLDERS}"]},
        {"kind": "frozen", "paths": [f"**/generated{number}"]},
        {"kind": "command", "forbid": f"legacy-tool-{number}"},
        {"kind": "commit", "forbid": f"^draft {number}"},
        {"kind": "line", "when": rf"\bopen_session_{number}\(", "require": r"\bclose\("},
    ]
    return {"paths": paths(number), "checks": [checks[number // 2 % len(checks)]]}


def parsing_rule(number):
    """Return the mixed rules, with every ninth a pattern whose words are in every file, which must then be searched."""
    check = {"kind": "code", "language": "python", "forbid": "round(json.dumps($VALUE), 2)"}
    return {"paths": paths(number), "checks": [check]} if number % 9 == 2 else mixed_rule(number)


def policy(make_rule):
    rules = {f"r{n}": {"title": f"Keep to convention {n}", "level": "ci-gate", **make_rule(n)} for n in range(RULES)}
    return tomlkit.dumps({"rules": rules})


def changed_project(deployment, policy_text=""):
    project = deployment.project(policy_text, files(is_changed=False))
    project.git("switch", "-qc", "work")
    project.commit(files(is_changed=True))
    return project


def measure(label, project, runs, *flags):
    """Print and return the median seconds, of the clock and of CPU. The first run is a warm-up."""

    def cpu_s():
        services = [psutil.Process(process.pid).cpu_times() for process in project.deployment.processes.values()]
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime + sum(each.user + each.system for each in services)

    samples = []
    for _ in range(runs + 1):
        started, used = time.perf_counter(), cpu_s()
        verdict = json.loads(project.cli("gate", "--json", *flags, status=None).stdout)
        samples.append((time.perf_counter() - started, cpu_s() - used))
        assert [each["path"] for each in verdict["findings"]] == ["src/part0/module0.py"], verdict
    clock, cpu = (statistics.median(column) for column in zip(*samples[1:], strict=True))
    print(f"{label:28} {clock:6.2f} s  {cpu:6.2f} s of CPU", flush=True)
    return clock, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    programs, services = install(RELEASED[-1]), ("gateway", "broker", "memory")
    # The release is installed with its bytecode, and the warm-up must be able to write today's.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with scratch_folder() as folder:
        released = Deployment(folder / "released", *services)
        released.command = [str(programs / "teamgraph")]
        with released:
            project = changed_project(released)
            for number in range(RULES):
                tell(project.owner, f"Keep to convention {number}", times=3, **regex_rule(number))
            before = measure("released, regex", project, runs)
        for name, make_rule in (("regex", regex_rule), ("mixed", mixed_rule), ("parsing", parsing_rule)):
            with Deployment(folder / name, *services) as deployment:
                project = changed_project(deployment, policy(make_rule))
                for flags in ([], ["--offline"]):
                    after = measure(" ".join([f"today, {name}", *flags]), project, runs, *flags)
                    print(f"{'':28} {after[0] / before[0]:6.2f} x  {after[1] / before[1]:6.2f} x")


if __name__ == "__main__":
    main()
