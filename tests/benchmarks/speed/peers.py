"""Other products doing the same work, each installed into an environment of its own in the download cache."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

from teamgraph_runtime.settings import cache_folder
from tests.benchmarks.speed.sheet import p50, timed_call

_INDEX_WITH_SEMBLE = """
import sys, time
from semble import SembleIndex
started = time.perf_counter()
SembleIndex.from_path(sys.argv[1], model_path=sys.argv[2]).search("index")
print(time.perf_counter() - started)
"""


def semble_s(repository, model):
    """Until it has answered a search, leaving out its imports."""
    # The model2vec that semble asks for does not run on tokenizers 1.
    python = _installed("semble", "0.7.0", "tokenizers<1", python=sys.executable) / "python"
    with tempfile.TemporaryDirectory() as home:
        command = [python, "-c", _INDEX_WITH_SEMBLE, repository, model]
        return float(subprocess.run(command, env=_environment(home), check=True, stdout=subprocess.PIPE).stdout)


async def basic_memory_ms(notes, queries):
    """The medians of saving and of searching. It has no embedding model and runs over stdio: both favour it."""
    program = _installed("basic-memory", "0.24.1", python=os.environ.get("PEER_PYTHON", ">=3.12")) / "basic-memory"
    offline = {"AUTO_UPDATE": "false", "NO_PROMOS": "1", "DEFAULT_SEARCH_TYPE": "text"}
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        environment = _environment(home) | {f"BASIC_MEMORY_{name}": value for name, value in offline.items()}
        server = StdioServerParameters(command=str(program), args=["mcp"], env=environment)
        async with Client(stdio_client(server, log)) as client:
            saves = [
                await timed_call(client, "write_note", title=f"Note {number}", content=text, directory="notes")
                for number, text in enumerate(notes)
            ]
            return p50(saves), p50([await timed_call(client, "search_notes", query=query) for query in queries])


def _installed(name, version, *also, python):
    folder = cache_folder() / "peers" / name
    uv = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if not (folder / "bin" / "python").exists():
        subprocess.run([uv, "venv", "--quiet", "--python", python, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, f"{name}=={version}", *also], check=True)
    return folder / "bin"


def _environment(home):
    return {"HOME": home, "PATH": os.environ["PATH"], "HF_HUB_OFFLINE": "1"}
