"""Failures that promise that nothing was changed. Any other exception makes no such promise."""

from datetime import timedelta


class Invalid(Exception):
    """The input or configuration field `field` is wrong."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Retry(Exception):
    """The same call may succeed later. The host repeats it until the step's deadline."""

    def __init__(self, message: str, after: timedelta | None = None) -> None:
        super().__init__(message)
        self.after = after


class Unsupported(Exception):
    """The kind does not offer the operation, or cannot answer it."""
