"""State on this machine: the Teamgraph home, state files, locks and processes."""
