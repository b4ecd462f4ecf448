"""From one question to its answer."""
