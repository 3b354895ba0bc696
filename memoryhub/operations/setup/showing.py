"""The last step: the page of what was learned."""

import os
import sys
import time
import webbrowser

from django.utils.translation import gettext as _

from memoryhub.accounts import logins
from memoryhub.accounts.owner import owner
from memoryhub.hosts.setup.connection import Connection
from memoryhub.operations.setup.console import Console
from memoryhub.phrases import phrase

_LEARNING_SECONDS = 60


def wait_for_learning(console: Console, server: Connection) -> None:
    """So that the page is not empty when it opens."""
    console.say(_("Learning from your conversations…"))
    deadline = time.monotonic() + _LEARNING_SECONDS
    while (jobs := server.get("jobs/summary"))["due"] or jobs["running"]:
        if time.monotonic() > deadline:
            console.say(_("The rest goes on in the background."))
            break
        time.sleep(0.5)
    if count := server.get("lessons", state="pending", limit=1)["count"]:
        console.say(phrase("Lessons that wait for your review: %(count)s.", count=count))


def open_overview(console: Console, server: Connection, *, in_browser: bool) -> None:
    link = logins.new_link(owner().user, server.url) if server.token_file else server.url
    console.say(phrase("See what was learned: %(link)s", link=link))
    # With no desktop, a text browser would take over the terminal and use the link up.
    if in_browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()):
        webbrowser.open(link)
