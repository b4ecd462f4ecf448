"""Measures the peak memory and the processor time of `teamgraph sessions import`, on generated transcripts. Linux."""

import argparse
import contextlib
import json
import random
import re
import subprocess
import time
from pathlib import Path
from pydoc_data.topics import topics

import psutil

from teamgraph_cli.installation import TEAMGRAPH
from tests.support.local_stack import LocalHome
from tests.support.scratch import scratch_folder
from tests.support.transcripts import PastSessions

SENTENCES = [" ".join(each.split()) for topic in topics.values() for each in topic.split(". ") if len(each) < 300]
OUTPUT = Path(argparse.__file__).read_text()
HUGE_LINES_MB = (20, 30, 50, 100)
EXCHANGES = 30


def write_transcripts(past, root, megabytes):
    """Write sessions of the three clients in turn. About 1% of their bytes is conversation, the rest tool output."""
    chance, written, number = random.Random(0), 0, 0
    huge = [size for size in HUGE_LINES_MB if size <= megabytes / 10]
    while written < megabytes * 2**20:
        texts = [". ".join(chance.choices(SENTENCES, k=5 if n % 2 else 2)) for n in range(2 * EXCHANGES)]
        outputs = [OUTPUT[: chance.randrange(len(OUTPUT))] for _ in range(EXCHANGES * 3 // 2)]
        if number % 3 == 0:
            file = past.claude(root, *texts, *([{"type": "tool_result", "content": each}] for each in outputs))
        elif number % 3 == 1:
            file = past.codex(root, *texts, *({"type": "function_call_output", "output": each} for each in outputs))
        else:
            file = past.gemini(root, *texts, calls=[{"result": each} for each in outputs], as_document=number % 2)
        if huge and file.suffix == ".jsonl":
            append_huge_line(file, huge.pop())
        written, number = written + file.stat().st_size, number + 1


def append_huge_line(file, megabytes):
    piece = json.dumps(OUTPUT)[1:-1]
    with file.open("a") as opened:
        opened.write('{"type": "user", "toolUseResult": "')
        opened.writelines(piece for _ in range(megabytes * 2**20 // len(piece)))
        opened.write('"}\n')


def usage(process):
    """Return the peak resident memory in MB, and the processor time in seconds."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(peak[1]) // 1024, round(sum(process.cpu_times()[:2]), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    options = parser.parse_args()
    with scratch_folder() as folder:
        past = PastSessions(folder / "clients")
        with LocalHome(folder, **past.settings) as home:
            home.cli("init", "--client=claude")
            home.cli("search", "cart")
            write_transcripts(past, home.root, options.megabytes)
            services = home.processes()
            before = {name: usage(each) for name, each in services.items()}
            command = psutil.Popen([*TEAMGRAPH, "sessions", "import"], cwd=home.root, env=home.environment())
            while command.poll() is None:
                with contextlib.suppress(TypeError):  # A process that has just ended states no memory.
                    used = usage(command)
                time.sleep(0.1)
            if command.returncode:
                raise subprocess.CalledProcessError(command.returncode, "teamgraph sessions import")
            assert json.loads(home.cli("search", "exception handler", "--kind=conversation", "--json").stdout)["hits"]
            print(f"command: {used[0]} MB, {used[1]} s")
            for name, each in services.items():
                (peak, seconds), (peak_before, seconds_before) = usage(each), before[name]
                print(f"{name}: {peak} MB ({peak_before} MB before), {seconds - seconds_before:.1f} s")


if __name__ == "__main__":
    main()
