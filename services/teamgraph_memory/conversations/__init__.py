"""Conversations: the turns of sessions, linked to each other and to the code they name."""
