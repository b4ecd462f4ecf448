"""The dashboard: its files, and signing a browser in."""
