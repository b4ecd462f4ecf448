"""Team knowledge: decisions, constraints, and rules that get harder to ignore each time they are repeated."""
