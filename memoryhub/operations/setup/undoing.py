"""`setup --undo`. What was learned is the user's, so it stays."""

from django.conf import settings
from django.utils.translation import gettext as _

from memoryhub.errors import Refusal
from memoryhub.hosts.setup import wiring
from memoryhub.operations.service import installing
from memoryhub.operations.setup import agents
from memoryhub.operations.setup.console import Console
from memoryhub.phrases import phrase


def undo(console: Console, *, dry_run: bool) -> None:
    found = list(agents.to_disconnect())
    due = [agent.host for agent in found if agent.is_due]
    console.show(_("Agents to disconnect:"), [str(agent) for agent in found])
    console.show(_("Service to remove:"), [str(installing.MANAGER.path)] if installing.is_installed() else [])
    console.problems += [str(agent) for agent in found if agent.problem]
    if not due and not installing.is_installed():
        return console.say(_("There is nothing to undo."))
    if dry_run:
        return console.say(_("This was a dry run: nothing was changed."))
    if not console.agrees(_("Go ahead? [y/N]")):
        return console.say(_("Nothing was changed."))
    for host in due:
        try:
            host.before_disconnect(host)  # while the server still runs
            wiring.disconnect(host, wiring.plan_disconnect(host))
            console.say(phrase("%(host)s: disconnected.", host=host.title))
        except Refusal as refusal:
            console.complain(phrase("%(host)s: %(cause)s", host=host.title, cause=refusal))
    if installing.is_installed():
        installing.remove()
        console.say(_("memoryhub does not start at login."))
    stays = phrase(
        "What was imported and learned stays in %(path)s, and in your projects' .agents/skills and .workbuddy/memory.",
        path=settings.DATA_DIR,
    )
    return console.say(stays)
