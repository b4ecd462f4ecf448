"""The client side of indexing: list a checkout, and send the deployment what it lacks."""
