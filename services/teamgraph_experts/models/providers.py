"""Opens a pydantic-ai model by name. Each SDK is imported only when it is chosen."""

import os

from pydantic_ai.models import Model

from teamgraph_core.errors import Invalid
from teamgraph_experts.models.claude_command import claude_command

_REPLY_TOKENS = 8192
_OLLAMA_URL = "http://127.0.0.1:11434"
_OPENAI_URL = "https://api.openai.com/v1"


def open_model(model: str) -> Model:
    """Return the model, blocking while its SDK loads. Raises Invalid when the service lacks what the provider needs."""
    provider, _, name = model.partition(":")
    if provider == "claude":
        return claude_command(name)
    if provider == "anthropic":
        _require(model, "ANTHROPIC_API_KEY")
        from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings

        return AnthropicModel(name, settings=AnthropicModelSettings(max_tokens=_REPLY_TOKENS, anthropic_cache=True))

    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    if provider == "ollama":
        server = _address("OLLAMA_BASE_URL", _OLLAMA_URL).removesuffix("/v1")
        return OpenAIChatModel(name, provider=OllamaProvider(f"{server}/v1"))
    _require(model, "OPENAI_BASE_URL", "OPENAI_API_KEY")
    # A local server wants no key, but the SDK insists on one.
    key = os.environ.get("OPENAI_API_KEY") or "none"
    return OpenAIChatModel(name, provider=OpenAIProvider(_address("OPENAI_BASE_URL", _OPENAI_URL), key))


def _address(variable: str, default: str) -> str:
    address = os.environ.get(variable, "").strip().rstrip("/") or default
    if not address.startswith(("http://", "https://")):
        raise Invalid(f"{variable} must start with http:// or https://, in the environment of the experts service.")
    return address


def _require(model: str, *variables: str) -> None:
    if not any(map(os.environ.get, variables)):
        raise Invalid(f"The model {model} needs {' or '.join(variables)} in the environment of the experts service.")
