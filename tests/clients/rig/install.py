"""The clients' tested versions, installed from npm into the download cache. Run this module to do it ahead."""

import hashlib
import subprocess

from teamgraph_core.local.locks import locked
from teamgraph_runtime.settings import cache_folder

PACKAGES = ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3", "@google/gemini-cli@0.72.0"]


def installed_clients():
    """The folder that holds `claude`, `codex` and `gemini`."""
    folder = cache_folder() / "clients"
    finished = folder / hashlib.sha256(" ".join(PACKAGES).encode()).hexdigest()[:12]
    with locked(folder / "install.lock", wait_s=600):
        if not finished.exists():
            subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--prefix", folder, *PACKAGES], check=True)
            finished.touch()
    return folder / "node_modules" / ".bin"


if __name__ == "__main__":
    print(installed_clients())
