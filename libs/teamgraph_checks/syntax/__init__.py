"""Reads source code for the `code` and `import` checks, with ast-grep."""
