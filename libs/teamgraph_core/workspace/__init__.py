"""The repository on disk: git, checkouts, project ids and fingerprints."""
