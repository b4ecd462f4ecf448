"""The clients that can run without a terminal."""

from teamgraph_cli.work.headless.adapter import HeadlessClient
from teamgraph_cli.work.headless.claude import Claude
from teamgraph_cli.work.headless.codex import Codex
from teamgraph_cli.work.headless.gemini import Gemini

HEADLESS: dict[str, HeadlessClient] = {"claude": Claude(), "codex": Codex(), "gemini": Gemini()}
