import functools
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.accounts.owner import owner
from memoryhub.errors import Invalid, NotFound
from memoryhub.hosts.importing import finding, local, remote, reporting
from memoryhub.hosts.importing.destination import Destination
from memoryhub.hosts.importing.running import Summary, import_with_bar
from memoryhub.hosts.setup.locating import locate
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Import agents' past conversations.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=_("a log file, or a folder to search"))
        parser.add_argument("--dry-run", action="store_true", help=_("say what would happen, and change nothing"))
        parser.add_argument("-y", "--yes", action="store_true", help=_("allow model calls without asking"))
        parser.add_argument("--consent", action="store_true", help=_("allow the model calls that imports declined"))
        parser.add_argument("--project", type=Path, metavar="FOLDER", help=_("for histories that name no folder"))
        parser.add_argument("--url", help=_("send to this server, in place of the data folder here"))
        parser.add_argument(
            "--token", help=_("an API token (default: MEMORYHUB_TOKEN, or the owner's on this machine)")
        )

    def execute(self, *args: Any, **options: Any) -> Any:
        self.uses_database = not options["url"]
        return super().execute(*args, **options)

    def handle(self, *, paths: list[Path], url: str | None, token: str | None, **options: Any) -> None:
        if not paths and not options["consent"]:
            raise Invalid(phrase("Give a file or a folder to import."))
        if token and not url:
            raise Invalid(phrase("Give --url with --token."))
        self.dry_run, self.yes = options["dry_run"], options["yes"]
        destination = remote.Server(locate(url, token)) if url else local.Journal(owner())
        if paths:
            self._import(destination, paths, options["project"])
        if options["consent"]:
            self._consent(destination)

    def _import(self, destination: Destination, paths: list[Path], project: Path | None) -> None:
        files, older = finding.find_files(path.expanduser() for path in paths)
        if not files:
            raise NotFound(phrase("Found no history there."))
        run = functools.partial(
            import_with_bar, destination, files, str(project.expanduser().absolute()) if project else ""
        )
        # With no provider no call is possible, and reading everything twice would only say so.
        if self.dry_run or (destination.has_provider() and not self.yes):
            summary = run(_("Reading"), dry_run=True)
            self.stdout.write(reporting.estimate(summary.model_calls))
            if not self.dry_run and (summary.sessions or summary.proposals):
                question = _("Allow them? Either way the turns are imported and searchable. [y/N]")
                may_spend = summary.model_calls > 0 and commands.agrees(self.stdout, question)
                if summary.model_calls and not may_spend:
                    self.stdout.write(
                        _("Importing without model calls. `memoryhub import --consent` allows them later.")
                    )
                summary = run(_("Importing"), may_spend=may_spend)
        else:
            summary = run(_("Importing"), may_spend=self.yes)
            self.stdout.write(reporting.estimate(summary.model_calls))
        summary.notes |= dict.fromkeys(older, _("Left out for a newer log of the same session."))
        self._report(summary)

    def _consent(self, destination: Destination) -> None:
        waiting = destination.consent(dry_run=True)
        self.stdout.write(phrase("Turns imported without model calls: %(count)s.", count=waiting.turns))
        if not waiting.turns:
            return
        if not destination.has_provider():
            raise Invalid(phrase("No model is set up. Choose one on the “Models and usage” page first."))
        self.stdout.write(reporting.estimate(waiting.model_calls))
        if not self.dry_run and (self.yes or commands.agrees(self.stdout, _("Allow them? [y/N]"))):
            destination.consent(dry_run=False)
            self.stdout.write(_("The server learns from them in the background, now or when it next starts."))

    def _report(self, summary: Summary) -> None:
        for line in reporting.lines(summary, dry_run=self.dry_run):
            self.stdout.write(line)
        for path, cause in summary.failures.items():
            self.stderr.write(f"{path}: {cause}")
        if summary.failures:
            raise CommandError(phrase("Files that could not be imported: %(count)s.", count=len(summary.failures)))
        if not (summary.sessions or summary.known or summary.proposals or summary.ignored):
            raise CommandError(_("Found no conversation to import."))
