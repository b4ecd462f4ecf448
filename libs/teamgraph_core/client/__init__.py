"""Calling a deployment: the HTTP client, credentials, and starting the local stack."""
