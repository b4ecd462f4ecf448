"""Experts, as `teamgraph.toml` declares them."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from teamgraph_contracts.models import Request
from teamgraph_contracts.names import RepoPath, Title

ExpertTool = Literal["read_file", "run_command", "search_memory", "explore_code"]


def _model_name(value: str) -> str:
    provider, _, name = value.partition(":")
    if value not in ("none", "claude") and not (provider in ("anthropic", "openai", "ollama", "claude") and name):
        raise ValueError("a model is anthropic:NAME, openai:NAME, ollama:NAME, claude, claude:NAME or none")
    return value


ModelName = Annotated[str, Field(max_length=200), AfterValidator(_model_name)]
"""It never holds an address: where a key is sent is for the service's environment to say."""


class Expert(Request):
    description: Title
    seed: RepoPath | None = None
    """A document that the expert reads afresh for every question."""
    instructions: str = Field("", max_length=20_000)
    tools: list[ExpertTool] = list(get_args(ExpertTool))
    paths: list[str] = ["**"]
    """Globs of the files that it may see. One that starts with `!` takes paths away again."""
    model: ModelName | None = None
    """Unset, it is the service's `TEAMGRAPH_EXPERT_MODEL`."""
