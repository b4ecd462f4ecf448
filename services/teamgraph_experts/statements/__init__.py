"""The model-driven part of the end-of-session safety net."""
