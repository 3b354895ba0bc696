import base64
from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands, limits
from memoryhub.errors import NotFound
from memoryhub.files.paths import inside
from memoryhub.hosts.client import checkout
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import SHARED_SKILLS
from memoryhub.hosts.setup.connection import Connection
from memoryhub.hosts.setup.locating import add_server_options, locate
from memoryhub.phrases import phrase
from memoryhub.store.claude_spelling import for_claude_code
from memoryhub.store.copies import Copy, Original, Result, sync

WORDS = {
    Result.ADDED: gettext_noop("added"),
    Result.UPDATED: gettext_noop("updated"),
    Result.REMOVED: gettext_noop("removed, since the workspace no longer has it"),
    Result.CURRENT: gettext_noop("up to date"),
    Result.EDITED: gettext_noop("left alone, since it was edited here"),
    Result.FOREIGN: gettext_noop("left alone, since it did not come from a pull"),
}


class Command(commands.Command):
    help = gettext_noop("Bring a workspace's approved skills into a checkout.")
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, default=Path(), help=_("the checkout (default: this one)"))
        parser.add_argument("--workspace", metavar="SLUG", help=_("the workspace (default: the checkout's own)"))
        add_server_options(parser)
        parser.add_argument("--connection", type=Path, help=SUPPRESS)  # a hook's own folder
        parser.add_argument("--dry-run", action="store_true", help=_("say what would happen, and change nothing"))

    def handle(self, *, folder: Path, workspace: str | None, dry_run: bool, **options: Any) -> None:
        if not (folder := folder.expanduser().resolve()).is_dir():
            raise NotFound(phrase("%(path)s is not a folder.", path=folder))
        place = checkout.describe(str(folder))
        place = {"workspace": workspace} if workspace else place | {"git_commit": checkout.first_commit(place)}
        connection = Connection.load(options["connection"]) if options["connection"] else None
        skills, held, problems = _fetch(connection or locate(options["url"], options["token"]), place)
        top = Path(checkout.top(str(folder)) or folder)
        used = [host for host in HOSTS.values() if host.folder.is_dir() or (top / host.skills_folder).parent.is_dir()]

        def obsolete(copy: Copy) -> bool:
            """What the server cannot read must not look as if it was removed."""
            return copy.pulled and copy.folder.name not in held and not problems

        for target in dict.fromkeys([SHARED_SKILLS, *(host.skills_folder for host in used)]):
            spelled = skills if target == SHARED_SKILLS else {name: for_claude_code(skills[name]) for name in skills}
            results = sync(inside(top, target), spelled, obsolete=obsolete, pulled=True, dry_run=dry_run)
            for name, result in results.items():
                self.stdout.write(f"{target}/{name}: {_(WORDS[result])}")
        for name, cause in held.items():
            self.stdout.write(phrase("%(name)s was not pulled: %(cause)s", name=name, cause=cause))
        for problem in problems:
            self.stdout.write(problem)
        if not (skills or held or problems):
            self.stdout.write(_("The workspace has no approved skills."))
        if dry_run:
            self.stdout.write(_("This was a dry run: nothing was changed."))


def _fetch(connection: Connection, place: dict[str, str]) -> tuple[dict[str, Original], dict[str, str], list[str]]:
    """The skills, why any are held back, and why any folder could not be read."""
    if "workspace" not in place and not connection.get("workspaces", **place)["items"]:
        # Else an unknown folder would look like a workspace whose skills were all removed.
        raise NotFound(phrase("The server has no workspace for %(cwd)s. Name one with --workspace.", cwd=place["cwd"]))
    skills: list[dict[str, Any]] = []
    while True:
        page = connection.get("skills", **place, limit=limits.PAGE_ITEMS, offset=len(skills))
        skills += page["items"]
        if not page["items"] or len(skills) >= page["count"]:
            return {skill["name"]: _original(skill) for skill in skills}, page.get("held", {}), page["problems"]


def _original(skill: dict[str, Any]) -> Original:
    files = {file["path"]: base64.b64decode(file["base64"]) for file in skill["files"]}
    executable = {file["path"] for file in skill["files"] if file["executable"]}
    return Original(skill.get("source", ""), files | {"SKILL.md": skill["content"].encode()}, executable)
