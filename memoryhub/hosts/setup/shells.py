"""Commands as one line: the hook's, for hosts that run it in a shell, and ours, for people."""

import os
import re
import shlex

from memoryhub.hosts.record import PACKAGE_PARENT, Host

POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


def hook_line(host: Host, *more: str) -> str:
    words = [*host.hook_words, *more]
    return _for_powershell(words) if host.is_on_windows else shlex.join(words)


def program() -> str:
    """Someone who runs a checkout has no `memoryhub` on the PATH."""
    script = PACKAGE_PARENT / "scripts" / ("memoryhub.ps1" if os.name == "nt" else "memoryhub")
    if not script.is_file():
        return "memoryhub"
    return _for_powershell([str(script)]) if os.name == "nt" else shlex.quote(str(script))


def _for_powershell(words: list[str]) -> str:
    # Without the & PowerShell takes a quoted program for a string.
    return " ".join(["&", *("'" + POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'" for word in words)])


def unfailing(line: str) -> str:
    """For hosts that refuse a tool call if its hook fails, as ours would once its Python is gone."""
    return f"{line}; exit 0"
