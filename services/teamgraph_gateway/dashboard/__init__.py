"""The dashboard's files and sign-in."""
