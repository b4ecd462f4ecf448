"""Lane names. Callers say `private` for their own lane, which is stored as `private:NAME`."""

SHARED = "shared"
PRIVATE = "private"


def private_lane(agent: str) -> str:
    return f"{PRIVATE}:{agent}"


def is_private(lane: str) -> bool:
    return lane.startswith(f"{PRIVATE}:")
