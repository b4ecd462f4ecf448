"""What every service runs on: the bus, dispatch, token checks, settings, logs and metrics."""
