"""Windows refuses to replace or delete a file while a reader, such as a virus scanner, has it open.

Hooks import this, so it needs nothing but `time`.
"""

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def patiently(action: "Callable[[], T]", before_retry: "Callable[[], object]" = lambda: None) -> "T":
    for pause in PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
            before_retry()
    return action()
