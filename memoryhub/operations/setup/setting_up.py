"""The steps of `setup`, in order. A step that fails says why, and the others go on."""

import sys
import threading
from dataclasses import dataclass, replace

from django.core.management import call_command
from django.template.defaultfilters import filesizeformat
from django.utils import translation
from django.utils.translation import gettext as _

from memoryhub import commands
from memoryhub.accounts.owner import ensure_token_file, owner
from memoryhub.errors import Refusal
from memoryhub.hosts.importing import finding, local, remote, reporting
from memoryhub.hosts.importing.running import import_with_bar
from memoryhub.hosts.record import Host
from memoryhub.hosts.setup import wiring
from memoryhub.hosts.setup.connection import Connection
from memoryhub.hosts.setup.shells import program
from memoryhub.operations import local_server
from memoryhub.operations.service import installing, starting
from memoryhub.operations.setup import agents, showing
from memoryhub.operations.setup.console import Console
from memoryhub.phrases import phrase


@dataclass(frozen=True)
class Wishes:
    server: Connection | None  # one that was named; else it is this data folder's
    port: int | None
    imports: bool
    service: bool
    browser: bool


class Setup:
    def __init__(self, console: Console, wishes: Wishes) -> None:
        self.console, self.wishes = console, wishes
        self.language = translation.get_language() or ""
        self.server = wishes.server or local_server.running()
        self.port = wishes.port or local_server.port()
        if wishes.server:
            wishes.server.get("tools")  # a wrong address or token is refused before any change
        elif not self.server and not installing.is_installed():
            local_server.require_free(self.port)
        planned = self.server or local_server.connection_to(f"http://{local_server.LOOPBACK}:{self.port}")
        self.connection = replace(planned, language=self.language)
        self.agents = list(agents.to_connect(self.connection, take_over=bool(wishes.server)))
        self.histories = finding.histories() if wishes.imports else []
        self.connected: list[Host] = []
        self.has_imported = self.has_started = False

    def run(self, *, dry_run: bool) -> None:
        console, due = self.console, [agent for agent in self.agents if agent.is_due]
        if not self.agents and not self.histories:
            return console.say(_("Found no agent or history on this machine. Start your agent once, then try again."))
        self._list()
        if dry_run:
            console.say(*(wiring.describe(agent.changes, dry_run=False) for agent in due))
            return console.say(_("This was a dry run: nothing was changed."))
        if (due or self.histories) and not console.agrees(_("Go ahead? [y/N]")):
            return console.say(_("Nothing was changed."))
        if not self.wishes.server:
            commands.prepare_database()
            ensure_token_file()
        for agent in due:
            self._connect(agent.host)
        if self.histories:
            self._import()
        if self.wishes.service and not self.wishes.server:
            self._offer_service()
        return self._finish(self.server) if self.server else self._serve_here()

    def _list(self) -> None:
        say = self.console.say
        self.console.problems += [str(agent) for agent in self.agents if agent.problem]
        self.console.show(_("Agents to connect:"), [str(agent) for agent in self.agents])
        self.console.show(_("Histories to import:"), [_sized(history) for history in self.histories])
        say(phrase("Your conversations go to %(url)s, with secrets masked.", url=self.connection.url))
        if not self.wishes.server:
            say(_("Each project's notes go into its .workbuddy/memory folder."))
        say(_("The import calls no model. Later conversations do only if you have chosen one."))
        say(phrase("Settings are backed up first. To undo: %(command)s", command=f"{program()} setup --undo"), "")

    def _connect(self, host: Host) -> None:
        try:
            wiring.connect(host, self.connection)
        except Refusal as refusal:
            self.console.complain(phrase("%(host)s: %(cause)s", host=host.title, cause=refusal))
        else:
            self.connected.append(host)
            self.console.say(phrase("%(host)s: connected. %(next)s", host=host.title, next=_(host.next_step)))

    def _import(self) -> None:
        destination = remote.Server(self.connection) if self.wishes.server else local.Journal(owner())
        files = list(dict.fromkeys(file for history in self.histories for file in history.files))
        # Never with model calls, not even with --yes: nobody has seen what they would cost.
        summary = import_with_bar(destination, files, "", _("Importing"), may_spend=False)
        self.has_imported = bool(summary.sessions or summary.proposals)
        self.console.say(*reporting.lines(summary))
        for path, cause in summary.failures.items():
            self.console.stderr.write(f"{path}: {cause}")
        if summary.sessions and destination.has_provider():
            command = f"{program()} import --consent" + (f" --url {self.connection.url}" if self.wishes.server else "")
            self.console.say(phrase("To see what a model would cost for them: %(command)s", command=command))

    def _offer_service(self) -> None:
        is_installed = installing.is_installed()
        if is_installed and self.server:
            return
        if is_installed or self.console.agrees(_("Start memoryhub when you log in? [y/N]")):
            try:
                self.console.say(starting.install_and_start(self.port))
            except Refusal as refusal:  # as in a container; the agents work with `serve` all the same
                self.console.stderr.write(phrase("The service was not started: %(cause)s", cause=refusal))
            else:
                self.has_started, self.server = not self.server, local_server.running()

    def _finish(self, server: Connection) -> None:
        self.console.say(*filter(None, (host.after_connect(host, server) for host in self.connected)))
        if not (self.connected or self.has_imported or self.has_started):
            return self.console.say(phrase("There was nothing new. memoryhub is at %(url)s.", url=server.url))
        if self.has_imported:
            showing.wait_for_learning(self.console, server)
        return showing.open_overview(self.console, server, in_browser=self.wishes.browser)

    def _serve_here(self) -> None:
        """A person gets the server in this terminal. A script gets its prompt back."""
        if self.console.yes or not sys.stdin.isatty():
            command = f"{program()} serve" + (f" --port {self.port}" if self.port != local_server.USUAL_PORT else "")
            self.console.say(phrase("The server is not running. Start it: %(command)s", command=command))
            return

        def finish_once_it_runs() -> None:
            with translation.override(self.language):
                if server := local_server.wait_until_running():
                    self._finish(server)

        self.has_started = True
        threading.Thread(target=finish_once_it_runs, daemon=True).start()
        call_command("serve", port=self.port, no_link=True)


def _sized(history: finding.History) -> str:
    size = filesizeformat(history.size).replace("\xa0", " ")
    return phrase("%(title)s: files %(count)s, %(size)s", title=history.title, count=len(history.files), size=size)
