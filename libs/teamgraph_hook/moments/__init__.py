"""What the hook program does at each moment of a session, whichever client it is."""
