"""The broker's part in the maintenance cycle."""
