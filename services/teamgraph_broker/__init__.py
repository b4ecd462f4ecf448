"""The broker service: people, agents, and all coordination between them."""
