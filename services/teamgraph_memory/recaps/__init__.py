"""Recaps: where each session stopped, gathered from its turns and activity without a language model."""
