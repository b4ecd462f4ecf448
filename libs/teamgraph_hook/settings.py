"""The hook program's settings. It reads them by hand, because importing pydantic would take half its time."""

import os

HOOK_TIMEOUT_S = 20
"""When a client ends a hook. Every release has written this into the clients' settings, so no hook may need more."""


def deadline_s() -> float:
    """Return `TEAMGRAPH_HOOK_DEADLINE_S`, how long a hook may wait for context. Raise it for a distant deployment."""
    return _number("TEAMGRAPH_HOOK_DEADLINE_S", default=0.7, minimum=0.1, maximum=15)


def context_tokens() -> int:
    """Return `TEAMGRAPH_CONTEXT_TOKENS`, the most that one hook recalls, at four characters a token."""
    return int(_number("TEAMGRAPH_CONTEXT_TOKENS", default=1000, minimum=100, maximum=2000))


def is_unattended() -> bool:
    """Return whether `teamgraph work` runs this session. It then starts every turn, and counts the tokens."""
    return bool(os.environ.get("TEAMGRAPH_UNATTENDED"))


def may_wake() -> bool:
    """Return `TEAMGRAPH_WAKE`, which at `off` keeps mail from starting a turn. `teamgraph team` may set it."""
    return os.environ.get("TEAMGRAPH_WAKE") != "off" and not is_unattended()


def _number(variable: str, *, default: float, minimum: float, maximum: float) -> float:
    try:
        return max(minimum, min(maximum, float(os.environ.get(variable, ""))))
    except ValueError:
        return default
