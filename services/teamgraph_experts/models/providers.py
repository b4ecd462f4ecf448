"""From a model's name to a pydantic-ai model. Each SDK is imported only when it is chosen."""

import os

from pydantic_ai.models import Model

from teamgraph_core.errors import Invalid
from teamgraph_experts.models.claude_command import claude_command

_REPLY_TOKENS = 8192
_OLLAMA_URL = "http://127.0.0.1:11434/v1"


def open_model(model: str) -> Model:
    """Blocks while it imports. Raises Invalid when the service lacks what the provider needs."""
    provider, _, name = model.partition(":")
    if provider == "claude":
        return claude_command(name)
    if provider == "anthropic":
        _require(model, "ANTHROPIC_API_KEY")
        from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings

        return AnthropicModel(name, settings=AnthropicModelSettings(max_tokens=_REPLY_TOKENS, anthropic_cache=True))

    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.ollama import OllamaProvider

    if provider == "ollama":
        return OpenAIChatModel(name, provider=OllamaProvider(os.environ.get("OLLAMA_BASE_URL") or _OLLAMA_URL))
    _require(model, "OPENAI_BASE_URL", "OPENAI_API_KEY")
    return OpenAIChatModel(name)


def _require(model: str, *variables: str) -> None:
    if not any(map(os.environ.get, variables)):
        raise Invalid(f"The model {model} needs {' or '.join(variables)} in the environment of the experts service.")
