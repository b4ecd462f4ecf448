"""Fits text into a line or a reply."""


def shortened(text: str, characters: int) -> str:
    """Truncate text to that many characters, and add an ellipsis if there were more."""
    return text if len(text) <= characters else f"{text[:characters]}…"


def one_line(text: str) -> str:
    return " ".join(text.split())
