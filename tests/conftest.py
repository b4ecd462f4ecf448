"""Every test runs in a scratch home, without the settings of whoever runs it."""

import os
from pathlib import Path

import pytest

from teamgraph_runtime.settings import cache_folder

pytest_plugins = ["tests.support.fixtures", "tests.support.neo4j"]

_FOREIGN_SETTINGS = (
    *("TEAMGRAPH_", "NEO4J_", "VOYAGE_", "ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_", "CLAUDE", "CODEX_", "CURSOR_"),
    *("GIT_", "XDG_", "TMUX", "HF_TOKEN", "GITHUB_", "GITLAB_", "CI_"),
)
_KEPT = ("TEAMGRAPH_NATS_SERVER", "GIT_SSL_CAINFO")


@pytest.fixture(scope="session", autouse=True)
def scratch_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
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
