"""A project's coordination state: one event log in JetStream, which each replica replays into memory."""
