"""The base of every service: bus, dispatcher, work queue, lease, token checks, settings, logs and metrics."""
