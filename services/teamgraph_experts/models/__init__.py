"""Language models. All but `task` import pydantic-ai, and are loaded only when a model is first used."""
