"""The one error shape: a stable code, an HTTP status, and a message that says what to do."""


class TeamgraphError(Exception):
    code = "internal"
    status = 500

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def to_wire(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


class Invalid(TeamgraphError):
    code, status = "invalid", 400


class Unauthenticated(TeamgraphError):
    code, status = "unauthenticated", 401


class Forbidden(TeamgraphError):
    code, status = "forbidden", 403


class NotFound(TeamgraphError):
    code, status = "not_found", 404


class Conflict(TeamgraphError):
    code, status = "conflict", 409


class TooLarge(TeamgraphError):
    code, status = "too_large", 413


class Busy(TeamgraphError):
    """A limit on concurrent or queued work was reached. Nothing was done."""

    code, status = "busy", 429


class Unavailable(TeamgraphError):
    """Something the operation needs is down. Retry with the same idempotency key."""

    code, status = "unavailable", 503


class DiskFull(Unavailable):
    """Nothing can be stored until somebody frees space, so a retry is for later and not for now."""

    code = "disk_full"


class DeadlineExceeded(TeamgraphError):
    """No answer came in time. The work may still have been done, so retry with the same idempotency key."""

    code, status = "deadline_exceeded", 504


_ERROR_TYPES: list[type[TeamgraphError]] = [*TeamgraphError.__subclasses__(), DiskFull]
_BY_CODE = {kind.code: kind for kind in _ERROR_TYPES}


def error_from_wire(code: str, message: str) -> TeamgraphError:
    """Rebuild an error. A code from a newer server reads as the base class."""
    return _BY_CODE.get(code, TeamgraphError)(message)
