"""Refusals: errors whose message tells the user what is wrong and what to do.

The API answers them as `{"error": …}`, pages as a notice, commands as one line and jobs as their last error.
"""


class Refusal(Exception):
    status = 400

    @property
    def headers(self) -> dict[str, str]:
        return {}


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.seconds)}


class Unavailable(Refusal):
    status = 503
