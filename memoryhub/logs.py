import logging
import re

from memoryhub.text.redaction import Redactor

_redact = Redactor()
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class RedactingFormatter(logging.Formatter):
    """A message or traceback can quote what a request held. Only a record's first line starts at the margin."""

    def format(self, record: logging.LogRecord) -> str:
        text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], _redact(super().format(record)))
        return text.replace("\n", "\n  | " if record.exc_info else "\\n")
