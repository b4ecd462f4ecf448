"""How knowledge gets in: decisions, feedback, proposals and imports."""
