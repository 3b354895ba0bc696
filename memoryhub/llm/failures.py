from enum import StrEnum
from typing import NamedTuple

from memoryhub.errors import Refusal


class Usage(NamedTuple):
    input: int
    output: int


class Cause(StrEnum):
    UNREACHABLE = "unreachable"
    REJECTED = "rejected"
    TIMEOUT = "timeout"
    BLANK = "blank"
    CUT = "cut"
    BROKEN = "broken"
    OVERFLOW = "overflow"
    INVALID = "invalid"


class ModelFailure(Refusal):
    """A call that gave nothing usable. A job that raises it is retried, no sooner than `retry_after` seconds."""

    status = 502

    def __init__(self, message: str, cause: Cause, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.cause, self.retry_after = cause, retry_after
