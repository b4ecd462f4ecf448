"""Real agent clients, run without a network against a scripted model."""
