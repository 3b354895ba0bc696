import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from tqdm import tqdm

from memoryhub import commands
from memoryhub.accounts.owner import owner
from memoryhub.errors import NotFound
from memoryhub.hosts.importing import Summary, import_logs
from memoryhub.hosts.logs import find_logs
from memoryhub.llm.models import Provider
from memoryhub.phrases import phrase

NOTES_SHOWN = 10
YES = ("y", "yes", "是", "好")


class Command(commands.Command):
    help = gettext_noop("Import agents' past conversations.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=_("a log file, or a folder to search"))
        parser.add_argument("--dry-run", action="store_true", help=_("say what would happen, and change nothing"))
        parser.add_argument("-y", "--yes", action="store_true", help=_("allow model calls without asking"))

    def handle(self, *, paths: list[Path], dry_run: bool, yes: bool, **options: Any) -> None:
        files, older = find_logs(path.expanduser() for path in paths)
        if not files:
            raise NotFound(phrase("Found no .jsonl or .zstd file there."))
        caller = owner()
        # With no provider no call is possible, and reading everything twice would only say so.
        rehearses = dry_run or Provider.objects.exists()
        summary = import_logs(caller, _progress(files, _("Reading")), dry_run=True) if rehearses else Summary()
        if dry_run:
            self._say(_("Would import: sessions %(sessions)s, turns %(turns)s."), summary)
        self._say(_("Model calls that this would cause: %(model_calls)s (an estimate)."), summary)
        if not dry_run and (summary.sessions or not rehearses):
            may_spend = yes or (summary.model_calls > 0 and self._agrees())
            summary = import_logs(caller, _progress(files, _("Importing")), may_spend=may_spend)
        if not dry_run:
            self._say(_("Imported: sessions %(sessions)s, turns %(turns)s."), summary)
        summary.notes |= dict.fromkeys(older, _("Left out for a newer log of the same session."))
        self._report(summary, dry_run)

    def _agrees(self) -> bool:
        self.stdout.write(_("Allow them? Either way the turns are imported and searchable. [y/N]"), ending=" ")
        self.stdout.flush()
        if sys.stdin.readline().strip().lower() in YES:
            return True
        self.stdout.write(_("Importing without model calls."))
        return False

    def _report(self, summary: Summary, dry_run: bool) -> None:
        if summary.workspaces:
            self.stdout.write(phrase("Workspaces: %(names)s", names=", ".join(sorted(summary.workspaces))))
        if summary.known:
            self._say(_("Sessions with nothing new: %(known)s."), summary)
        for path, note in list(summary.notes.items())[:NOTES_SHOWN]:
            self.stdout.write(f"{path}: {note}")
        if len(summary.notes) > NOTES_SHOWN:
            self.stdout.write(phrase("…and %(count)s more such files.", count=len(summary.notes) - NOTES_SHOWN))
        if summary.sessions and not dry_run:
            self.stdout.write(_("The server learns from them in the background, now or when it next starts."))
        for path, cause in summary.failures.items():
            self.stderr.write(f"{path}: {cause}")
        if summary.failures:
            raise CommandError(phrase("Files that could not be imported: %(count)s.", count=len(summary.failures)))
        if not summary.sessions and not summary.known:
            raise CommandError(_("Found no conversation to import."))

    def _say(self, template: str, summary: Summary) -> None:
        self.stdout.write(template % vars(summary))


def _progress(files: list[Path], title: str) -> Iterable[Path]:
    return tqdm(files, desc=title, unit="", leave=False, disable=None)
