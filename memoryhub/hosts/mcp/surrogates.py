"""A host written in JavaScript can cut a text through an emoji. The SDK's parser refuses the half that is left."""

import re

_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)


def mended(json_text: bytes) -> bytes:
    return _ESCAPES.sub(lambda escape: escape[1] or rb"\ufffd", json_text)
