"""What crosses the wire: operations, events, errors and the team policy. No I/O."""
