from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.accounts.owner import owner
from memoryhub.errors import Invalid
from memoryhub.operations.workspaces import changing, deleting, merging, previews
from memoryhub.operations.workspaces.previews import Preview
from memoryhub.phrases import phrase
from memoryhub.workspaces import access, twins
from memoryhub.workspaces.models import Workspace


class Command(commands.Command):
    help = gettext_noop("List, rename, relink, pause, merge or delete workspaces.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        actions.add_parser("list", help=_("show them, and those that may be one project"))

        def action(name: str, help: str, *, asks: bool = False) -> ArgumentParser:
            sub = actions.add_parser(name, help=help)
            sub.add_argument("slug")
            if asks:
                sub.add_argument("--dry-run", action="store_true", help=_("say what would happen, and change nothing"))
                sub.add_argument("--yes", "-y", action="store_true", help=_("do not ask first"))
            return sub

        action("rename", _("change what pages call it")).add_argument("name")
        action("pause", _("store nothing that is said there"))
        action("resume", _("record again"))
        relink = action("relink", _("keep its files in another folder, or with none on the server"), asks=True)
        relink.add_argument("folder", nargs="?", type=Path)
        action("merge", _("put all of it into another"), asks=True).add_argument("into")
        action("delete", _("delete it, but no file of the project"), asks=True)

    def handle(self, *, action: str | None, **options: Any) -> None:
        if action in (None, "list"):
            self._list()
            return
        caller = owner()
        workspace = access.by_slug(caller, options["slug"])
        if action == "rename":
            changing.change(caller, workspace, name=options["name"])
        elif action in ("pause", "resume"):
            changing.change(caller, workspace, recording=action == "resume")
        elif action == "relink":
            folder = str(options["folder"].expanduser().absolute()) if options["folder"] else ""
            if not self._agrees(changing.change(caller, workspace, folder=folder, dry_run=True), options):
                return
            changing.change(caller, workspace, folder=folder)
        elif action == "merge":
            target = access.by_slug(caller, options["into"])
            if not self._agrees(previews.of_merge(caller, workspace, target), options):
                return
            workspace = merging.merge(caller, workspace, target)
        else:
            if self._agrees(previews.of_delete(caller, workspace), options):
                deleting.delete(caller, workspace)
                self.stdout.write(_("The workspace is deleted."))
            return
        self.stdout.write(_line(workspace))

    def _list(self) -> None:
        self.stdout.write("\n".join(map(_line, Workspace.objects.all())) or _("No workspaces yet"))
        for index, pair in enumerate(twins.among(Workspace.objects.all())):
            heading = "" if index else f"\n{_('These may be one project')}\n"
            self.stdout.write(
                f"{heading}  memoryhub workspace merge {pair.source.slug} {pair.target.slug}  # {pair.why}"
            )

    def _agrees(self, preview: Preview, options: dict[str, Any]) -> bool:
        fates = {"added": _("New file"), "joined": _("Added to")}
        lines = [f"  {what}: {count}" for what, count in preview.rows.items()]
        lines += [f"  {fates[fate]}: {path}" for path, fate in preview.files.items()]
        self.stdout.write("\n".join([*preview.notes, *lines]))
        if options["dry_run"]:
            self.stdout.write(_("This was a dry run: nothing was changed."))
            return False
        if not (options["yes"] or commands.agrees(self.stdout, _("Go ahead? [y/N]"))):
            raise Invalid(phrase("Nothing was changed. Add --yes to go ahead."))
        return True


def _line(workspace: Workspace) -> str:
    states = [_("Folder has gone") if workspace.has_gone else _("Linked") if workspace.is_linked else _("Hosted")]
    states += [] if workspace.recording else [_("Recording paused")]
    return f"{workspace.slug:<24} {workspace}  {workspace.cwd}  [{', '.join(states)}]"
