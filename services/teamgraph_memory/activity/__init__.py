"""What sessions did with files and commands."""
