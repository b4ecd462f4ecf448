"""The broker's maintenance steps: retention, redaction, and withdrawing a service's unanswered requests."""
