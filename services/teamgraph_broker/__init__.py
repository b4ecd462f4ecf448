"""People, agents and everything they coordinate through."""
