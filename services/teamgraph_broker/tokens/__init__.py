"""The tokens of logins, agents and CI."""
