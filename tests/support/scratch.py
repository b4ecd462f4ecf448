"""A scratch home, without the settings of whoever runs the tests or a script among them."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from teamgraph_runtime.settings import cache_folder

_FOREIGN_SETTINGS = (
    *("TEAMGRAPH_", "NEO4J_", "VOYAGE_", "ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_", "CLAUDE", "CODEX_", "CURSOR_"),
    *("GIT_", "XDG_", "TMUX", "HF_TOKEN", "GITHUB_", "GITLAB_", "CI_"),
)
_KEPT = ("TEAMGRAPH_NATS_SERVER", "GIT_SSL_CAINFO")


@contextmanager
def scratch_home(home):
    settings = {
        "TEAMGRAPH_CACHE": cache_folder(),
        "HF_HOME": os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface",
        "HOME": home,
        "TEAMGRAPH_HOME": home / "teamgraph",
        "GIT_CONFIG_NOSYSTEM": 1,
        **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
    }
    with pytest.MonkeyPatch.context() as environment:
        for name in list(os.environ):
            if name.startswith(_FOREIGN_SETTINGS) and name not in _KEPT:
                environment.delenv(name)
        for name, value in settings.items():
            environment.setenv(name, str(value))
        yield


@contextmanager
def scratch_folder():
    """For a script: a temporary folder, with a scratch home in it."""
    with tempfile.TemporaryDirectory() as folder, scratch_home(Path(folder)):
        yield Path(folder)
