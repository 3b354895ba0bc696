"""The C half of the json module. The other half imports re, which alone nearly doubles the time of a guard."""

import _json


class _Rules:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


def loads(text: str) -> dict:
    try:
        return _json.make_scanner(_Rules)(text.lstrip(), 0)[0]  # type: ignore[arg-type]
    except (StopIteration, SystemError):  # the latter while json's own error class is not loaded
        raise ValueError("not JSON") from None


def dumps(values: dict, *, ensure_ascii: bool = True) -> str:
    quote = _json.encode_basestring_ascii if ensure_ascii else _json.encode_basestring
    return "".join(_json.make_encoder(None, str, quote, None, ": ", ", ", False, False, True)(values, 0))
