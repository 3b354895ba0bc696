"""The hook's command as one line, for hosts that run it in a shell."""

import re
import shlex

from memoryhub.hosts.record import Host

POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


def hook_line(host: Host, *more: str) -> str:
    words = [*host.hook_words, *more]
    if not host.is_on_windows:
        return shlex.join(words)
    # Without the & PowerShell takes a quoted program for a string.
    return " ".join(["&", *("'" + POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'" for word in words)])


def unfailing(line: str) -> str:
    """For hosts that refuse a tool call if its hook fails, as ours would once its Python is gone."""
    return f"{line}; exit 0"
