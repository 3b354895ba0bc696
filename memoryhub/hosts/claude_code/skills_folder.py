"""Claude Code looks for skills only in .claude/skills, so a server on this machine is asked to copy them there."""

from contextlib import suppress

from django.utils.translation import gettext as _

from memoryhub.errors import Refusal
from memoryhub.hosts.record import Host
from memoryhub.hosts.setup.connection import Connection

ROUTE = "settings/distill"
RECEIPT = "asked-for-claude-skills"


def request(host: Host, connection: Connection) -> str:
    """Not on a team's server, and not against a choice that the user has made."""
    with suppress(Refusal):
        if connection.token_file and connection.get(ROUTE).get("claudeSkills") == "auto":
            connection.patch(ROUTE, {"claudeSkills": "always"})
            (host.folder / RECEIPT).touch()
            return _("Approved skills are now copied to each project's .claude/skills too.")
    return ""


def withdraw(host: Host) -> None:
    if (host.folder / RECEIPT).exists() and (connection := Connection.load(host.folder)):
        with suppress(Refusal):
            if connection.get(ROUTE).get("claudeSkills") == "always":
                connection.patch(ROUTE, {"claudeSkills": "auto"})
