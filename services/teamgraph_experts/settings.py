"""The experts' model and its limits."""

from pydantic import Field

from teamgraph_contracts.policy.experts import Expert, ModelName
from teamgraph_runtime.settings import Settings

NO_MODEL = "none"


class ExpertSettings(Settings):
    expert_model: ModelName = NO_MODEL
    """For experts that name none, and for the safety net: `anthropic:NAME`, `openai:NAME`, `ollama:NAME`, `claude`."""
    expert_steps: int = Field(20, ge=1, le=50)
    """The most requests to the model for one question."""
    expert_tokens: int = Field(500_000, ge=1)
    """The most tokens for one question, sent and received, summed over its steps."""
    expert_timeout_s: float = Field(600, gt=0)
    """The longest that one investigation may take."""
    expert_concurrency: int = Field(8, ge=1)
    """How many investigations one replica runs at once."""

    def model_of(self, expert: Expert) -> str:
        return expert.model or self.expert_model
