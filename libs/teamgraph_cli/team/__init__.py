"""A team of agents in one checkout: its roles, its tmux windows and its sandboxes."""
