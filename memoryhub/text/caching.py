"""Caches of what is made from files' text. A count would not bound them: one file can outweigh a thousand others."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_OVERHEAD_CHARS = 200  # what an item costs however small its text


def cached_by_size(most_chars: int, *, per_place: bool = False) -> Callable[[Function], Function]:
    """Like `lru_cache`, bounded by the characters in its arguments and text results. The latest always stays.

    With `per_place`, the first argument says where the text is from, and a new text replaces the old one from there.
    """

    def decorate(function: Function) -> Function:
        kept: OrderedDict[Hashable, tuple[tuple[Any, ...], Any, int]] = OrderedDict()
        lock, total = threading.Lock(), 0

        @functools.wraps(function)
        def cached(*args: Any) -> Any:
            nonlocal total
            key = args[0] if per_place else args
            with lock:
                if (found := kept.get(key)) and found[0] == args:
                    kept.move_to_end(key)
                    return found[1]
            value = function(*args)
            size = _OVERHEAD_CHARS + _chars(args) + (len(value) if isinstance(value, str) else 0)
            with lock:
                total += size - kept.pop(key, ((), None, 0))[2]
                kept[key] = args, value, size
                while total > most_chars and len(kept) > 1:
                    total -= kept.popitem(last=False)[1][2]
            return value

        return cast(Function, cached)

    return decorate


def _chars(value: Any) -> int:
    return len(value) if isinstance(value, str) else sum(map(_chars, value)) if isinstance(value, tuple) else 0
