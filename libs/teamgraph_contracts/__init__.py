"""The wire contracts: operations, events and the team policy. This package does no I/O."""
