"""People, logins and tokens."""
