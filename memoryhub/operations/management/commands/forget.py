import sys
from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.accounts.owner import owner
from memoryhub.errors import Refusal
from memoryhub.operations.forget import erasing
from memoryhub.phrases import phrase
from memoryhub.store.erasing.request import Report
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces import access


class Command(commands.Command):
    help = gettext_noop("Remove a text or a session from the journal and all that came of it.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--text", help=_("the text; “-” reads it from standard input, past the shell's history"))
        what.add_argument("--session", metavar="ID", help=_("a session's id"))
        what.add_argument("--patterns", action="store_true", help=_("apply the redaction settings to what is stored"))
        parser.add_argument("--workspace", metavar="SLUG", help=_("only in this workspace"))
        parser.add_argument(
            "--within-words", action="store_true", help=_("also where the text is part of a longer word")
        )
        how = parser.add_mutually_exclusive_group()
        how.add_argument("--dry-run", action="store_true", help=_("only show what would change"))
        how.add_argument("--yes", action="store_true", help=_("do it without a preview"))

    def handle(self, *, text: str | None, session: str | None, patterns: bool, **options: Any) -> None:
        text = sys.stdin.read().removeprefix("\ufeff") if text == "-" else text
        caller, target = (
            owner(),
            erasing.Target.of(text=text, session=session, patterns=patterns, whole_words=not options["within_words"]),
        )
        workspace = access.by_slug(caller, options["workspace"]) if options["workspace"] else None
        if not options["yes"]:
            self._show(erasing.forget(caller, target, workspace, dry_run=True))
            if options["dry_run"]:
                return
            if not sys.stdin.isatty() or not commands.agrees(self.stdout, _("Forget it for good? [y/N]")):
                raise Refusal(phrase("Nothing was changed. To go ahead without being asked, add --yes."))
        self._show(erasing.forget(caller, target, workspace, dry_run=False))

    def _show(self, report: Report) -> None:
        if not report.dry_run:
            lines = [_("Forgotten")]
        else:
            lines = [_("This would change") if report.total else _("Nothing stored would change")]
        for place, count, excerpts in report.changes:
            lines.append(f"{count:>8}  {place}")
            lines += [" " * 12 + one_line(f"{each.before}»{each.match}«{each.after}") for each in excerpts]
        if report.unreachable:
            lines += ["", _("Out of reach"), *(f"  {where}: {why}" for where, why in report.unreachable)]
        self.stdout.write("\n".join(lines))
