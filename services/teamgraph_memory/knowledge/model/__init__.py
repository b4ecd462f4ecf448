"""The stored records, the repository that holds them, and what the folders above share."""
