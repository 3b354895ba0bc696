"""The rate limit of each token. Every web process counts for itself, so that a request waits for no writer."""

import math
import threading
import time

from django.conf import settings

from memoryhub.accounts.models import Token
from memoryhub.errors import TooMany
from memoryhub.phrases import phrase

_MINUTE = 60.0
_lock = threading.Lock()
_paid_off_at: dict[str, float] = {}  # each request costs its share of a minute, and a token may owe one minute


def count_request(token: Token) -> None:
    if not (limit := settings.REQUESTS_A_MINUTE):
        return
    with _lock:
        now = time.monotonic()
        owed = max(_paid_off_at.get(token.digest, now) - now, 0)
        if (excess := owed - (limit - 1) * _MINUTE / limit) <= 0:
            _paid_off_at[token.digest] = now + owed + _MINUTE / limit
            return
    message = phrase("This token has sent more than %(limit)s requests a minute. Wait, then try again.", limit=limit)
    raise TooMany(message, math.ceil(excess))
