"""The evaluator of roles and paths, which the hook's guard and the server share."""
