"""The jobs that a run needs from the machine that has its checkout."""
