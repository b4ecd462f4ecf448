"""Other people's text, made to fit into a line or a reply."""


def shortened(text: str, characters: int) -> str:
    """Up to that many characters, and an ellipsis if there were more."""
    return text if len(text) <= characters else f"{text[:characters]}…"


def one_line(text: str) -> str:
    return " ".join(text.split())
