"""Carries the trust that a person gave a checkout over to its runs' worktrees.

Claude Code and Codex look a linked worktree up under its main checkout. Gemini CLI goes by the path alone.
"""

import os
from pathlib import Path

from teamgraph_core.local.state_files import read_state


def trust_variables(checkout: Path, home: Path) -> dict[str, str]:
    """Return the variable that makes Gemini CLI trust its folder, if the settings in `home` trust the checkout."""
    rules = read_state(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / ".gemini/trustedFolders.json")
    covering = [
        path
        for path, level in rules.items()
        if checkout.is_relative_to(os.path.realpath(Path(path).parent if level == "TRUST_PARENT" else path))
    ]
    is_trusted = bool(covering) and rules[max(covering, key=len)] in ("TRUST_FOLDER", "TRUST_PARENT")
    return {"GEMINI_CLI_TRUST_WORKSPACE": "true"} if is_trusted else {}
