"""Lending an offline agent's paths to the orchestrator."""
