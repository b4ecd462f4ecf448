"""Model-driven investigators with their own lasting context."""
