"""Tokens: of logins, agents and CI."""
