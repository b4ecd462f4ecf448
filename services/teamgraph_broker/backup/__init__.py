"""The broker's part in backups: each project's coordination state, as rows."""
