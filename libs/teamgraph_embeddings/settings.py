"""Reads which embedder the environment selects. This module imports no model library."""

import hashlib
import importlib.util
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from teamgraph_core.errors import Invalid
from teamgraph_embeddings.layout import Pooling, fingerprint

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_VOYAGE_MODEL = "voyage-4"
DISTILLED_SUFFIX = "+static1"
"""Ends the name of a distilled model's vector space. Raise its number when distillation changes."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class EmbedderSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TEAMGRAPH_", env_ignore_empty=True, use_attribute_docstrings=True, frozen=True
    )

    embedder: str = ""
    """A Hugging Face model name, a folder, `voyage[:MODEL]` or `none`. Unset: Voyage given a key, else MiniLM."""
    embedder_threads: int = Field(default_factory=lambda: min(4, max(1, (os.cpu_count() or 1) // 2)), ge=1)
    """Low-priority threads that embed documents with a local model. By default half the cores, up to 4."""
    embedder_pooling: Pooling | None = None
    """`mean`, `cls`, `max` or `lasttoken`, for an ONNX model whose files do not say."""
    embedder_query_prefix: str | None = None
    """Put before each query, for an ONNX model whose files do not say."""
    embedder_document_prefix: str | None = None
    """Put before each document, for an ONNX model whose files do not say."""
    voyage_api_key: SecretStr | None = Field(default=None, validation_alias="VOYAGE_API_KEY")
    """Selects Voyage AI, unless `TEAMGRAPH_EMBEDDER` names another model."""
    voyage_url: str | None = None
    """Voyage's base URL. By default the one that belongs to the key."""
    voyage_batch_tokens: int = Field(default=60_000, ge=100, le=120_000)
    """The most tokens in one request to Voyage. A rate limit lowers it by itself."""
    voyage_timeout_s: float = Field(default=60, gt=0)
    """How long Voyage may take over one batch of documents."""


@dataclass(frozen=True)
class EmbedderChoice:
    kind: Literal["none", "voyage", "folder", "hub"]
    source: str
    """Voyage's name for the model, the folder, or the hub's name."""
    space: str
    """Names the vector space."""
    settings: EmbedderSettings

    @property
    def file_space(self) -> str:
        """The vector space of code and documents.

        The default model is too slow for a repository, so a static model is distilled from it. Any other model was
        chosen on purpose, perhaps for code, and serves files too.
        """
        return DEFAULT_MODEL + DISTILLED_SUFFIX if self.source == DEFAULT_MODEL else self.space


def choose() -> EmbedderChoice:
    """Read the environment. Raises Invalid, with the fix."""
    try:
        settings = EmbedderSettings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise Invalid(f"TEAMGRAPH_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
    asked = settings.embedder.strip() or ("voyage" if settings.voyage_api_key else DEFAULT_MODEL)
    provider, _, model = asked.partition(":")
    if asked.lower() == "none":
        return EmbedderChoice("none", "", "", settings)
    if provider.lower() == "voyage":
        return _voyage(model.strip() or DEFAULT_VOYAGE_MODEL, settings)
    if (folder := Path(asked).expanduser()).is_dir():
        return EmbedderChoice(
            "folder", str(folder.absolute()), f"folder:{fingerprint(folder)}{_variant(settings)}", settings
        )
    if _HUB_NAME.fullmatch(asked):
        return EmbedderChoice("hub", asked, f"{asked}{_variant(settings)}", settings)
    raise Invalid(
        f"TEAMGRAPH_EMBEDDER is {asked[:200]!r}, which is not a folder. Give a model's folder, "
        f"a Hugging Face name such as {DEFAULT_MODEL}, voyage, voyage:MODEL or none."
    )


def describe() -> str:
    """Describe the choice in one line, for a person. Raises Invalid, with the fix."""
    choice = choose()
    return {
        "none": "none (search runs on keywords and the graph)",
        "voyage": f"Voyage AI, {choice.source} (indexed text and queries leave this machine)",
        "folder": f"{choice.source} (runs on this machine)",
        "hub": f"{choice.source} (downloaded once, runs on this machine)",
    }[choice.kind]


def _voyage(model: str, settings: EmbedderSettings) -> EmbedderChoice:
    if settings.voyage_api_key is None:
        raise Invalid("TEAMGRAPH_EMBEDDER asks for Voyage AI, but VOYAGE_API_KEY is not set.")
    if importlib.util.find_spec("voyageai") is None:
        raise Invalid(
            "Voyage AI is selected, but the voyageai package is missing. Install the extra `teamgraph[voyage]`, "
            f"or set TEAMGRAPH_EMBEDDER={DEFAULT_MODEL} to embed on this machine."
        )
    return EmbedderChoice("voyage", model, f"voyage:{model}", settings)


def _variant(settings: EmbedderSettings) -> str:
    """Return a suffix for the vector space's name, since another pooling or document prefix makes another space."""
    overrides = (settings.embedder_pooling, settings.embedder_document_prefix)
    return "" if overrides == (None, None) else f"+{hashlib.sha256(repr(overrides).encode()).hexdigest()[:8]}"
