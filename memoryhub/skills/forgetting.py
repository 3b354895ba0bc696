"""What is particular to skills in forgetting: their format, and where they lie.

Each text goes through the same change, so a proposal that matched its file before still does afterwards.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from django.conf import settings as site
from django.contrib.auth.models import User
from django.utils.translation import gettext_noop

from memoryhub.config import store
from memoryhub.phrases import phrase
from memoryhub.review.forgetting import proposals_of
from memoryhub.skills.document import MARKER_KEY, Document
from memoryhub.skills.lessons import files
from memoryhub.skills.lessons.unlearning import Unlearning
from memoryhub.skills.library import mirror
from memoryhub.skills.library.shelves import FILE_NAME, Scope, Shelf, shelves_of
from memoryhub.skills.models import Checkpoint, Firing, Guard, Lesson, Load, Telling, Upkeep
from memoryhub.skills.schema import DistillSettings
from memoryhub.store.erasing.folders import File, Folder, erase
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import Rows
from memoryhub.store.erasing.scrub import Scrub, as_name, in_markdown, ours, plain
from memoryhub.store.models import Version
from memoryhub.workspaces.models import Workspace

_KEYS = {"name": as_name, MARKER_KEY: ours} | dict.fromkeys(
    ("description", "whentouse", "when_to_use", "metadata"), plain
)
# The name in the path of a skill's own file. `~2` marks the second archived one.
_OWN_FILE = re.compile(r"([^/\\~]+)((?:~\d+)?(?:[/\\]skill)?\.md)\Z", re.IGNORECASE)


def in_skill(text: str, scrub: Scrub) -> str:
    return in_markdown(text, scrub, _KEYS)


def in_path(path: str, scrub: Scrub) -> str:
    return _OWN_FILE.sub(lambda match: scrub.name(match[1]) + match[2], path)


def in_file(file: File, scrub: Scrub) -> File:
    if _OWN_FILE.match(file.name):
        return File(in_path(file.name, scrub), in_skill(file.text, scrub))
    entry, slash, below = file.name.partition("/")
    return File(entry + slash + scrub(below), scrub(file.text))


ROWS = (
    proposals_of(
        DistillSettings.name,
        {"target": in_path}
        | dict.fromkeys(("name", "data.absorbs.name"), as_name)
        | {"data.absorbs.entry": lambda entry, scrub: in_path(f"{entry}.md", scrub).removesuffix(".md")}
        | dict.fromkeys(("content", "base", "data.draft", "data.absorbs.text"), in_skill),
    ),
    Rows(
        Lesson,
        gettext_noop("lessons"),
        (
            *("text", "proposed", "heading", "wording", "reason", "stored_warnings", "suggested_guard"),
            *("evidence.commands.text", "evidence.doubts", "evidence.filed.heading", "evidence.filed.wording"),
        ),
        {"skill": as_name, "evidence.filed.skill": as_name, "scope": ours, "made_by": ours},
        lock=lambda lesson: files.holding(lesson.workspace),
    ),
    Rows(Telling, gettext_noop("sources of lessons"), ["quote"], {"session": ours}, session="session"),
    Rows(Guard, gettext_noop("guards"), ["command", "path"], workspace="lesson__workspace", goes_whole=True),
    Rows(
        Firing, gettext_noop("firings of guards"), ["tool", "call"], {"session": ours, "key": ours}, session="session"
    ),
    Rows(Upkeep, "", formats={"seen": ours, "excused": ours}, workspace="lesson__workspace"),
    Rows(Checkpoint, gettext_noop("skill reviews"), ["stored_outcome"], workspace="session__workspace"),
    Rows(Load, gettext_noop("skill loads"), formats={"name": as_name}),
)


def folders(workspaces: Sequence[Workspace], site_wide: bool) -> Iterator[Folder]:
    """With the lessons for all projects of those who learned one in these workspaces."""
    keepers = Lesson.objects.filter(workspace__in=workspaces).values("user")
    users = User.objects.all() if site_wide else User.objects.filter(pk__in=keepers)
    return _folders(workspaces, site_wide, users.values_list("pk", flat=True))


def forget(forgetting: Forgetting) -> None:
    for workspace in forgetting.workspaces if forgetting.sessions else ():
        with files.holding(workspace):
            _forget_sessions(forgetting, workspace)


def forgotten(forgetting: Forgetting) -> None:
    for shelf in _shelves(forgetting.workspaces, forgetting.site_wide):
        with forgetting.trying(_folder(shelf).path):
            if not forgetting.dry_run:
                mirror.refresh(shelf)
            copied = {copy.folder.name for copy in mirror.copies_of(shelf)}
            for skill in shelf.skills():
                if skill.name not in copied and forgetting.scrub.finds(mirror.differing_copy(skill)):
                    forgetting.cannot_reach(mirror.copy_of(skill), phrase("It is a hand-written skill."))


def _shelves(workspaces: Sequence[Workspace], site_wide: bool) -> Iterator[Shelf]:
    """The user's shelf is in reach for the whole site, and for a workspace that has written to it."""
    for workspace, settings in store.load_each(DistillSettings, workspaces).items():
        with_user = site_wide or Version.objects.filter(workspace=workspace, area__startswith="user:").exists()
        yield from shelves_of(workspace, settings, with_user=with_user)


def _folders(workspaces: Sequence[Workspace], site_wide: bool, users: Iterable[int | None]) -> Iterator[Folder]:
    for shelf in _shelves(workspaces, site_wide):
        yield from map(_folder, (shelf, shelf.other_side))
    for user in filter(None, users):
        place = f"{files.PERSONAL}/{user}"
        yield Folder(
            site.DATA_DIR / place, phrase("skills"), in_file, versions=place, versions_place=phrase("skill versions")
        )


def _folder(shelf: Shelf) -> Folder:
    place = f"{'.dsh' if shelf.scope == Scope.DSH else '.agents'}/skills{'-archive' if shelf.archived else ''}"
    path = (shelf.home if shelf.scope == Scope.USER else shelf.workspace.root) / place
    return Folder(
        path,
        phrase("skills"),
        in_file,
        shelf.workspace,
        foreign=_foreign,
        url=lambda name: shelf.url_of(name.partition("/")[0].removesuffix(".md")),
        versions=place,
        versions_place=phrase("skill versions"),
        # Each entry on its own, so that one that is a link is entered too.
        names=lambda: [
            file.relative_to(path).as_posix() for entry in path.glob("*") for file in (entry, *entry.rglob("*"))
        ],
        copied=lambda: [] if shelf.archived else [(copy, FILE_NAME) for copy in mirror.copies_of(shelf)],
    )


def _foreign(file: File) -> str:
    if not _OWN_FILE.match(file.name):
        return phrase("It is a skill's supporting file, which is never changed.")
    return "" if Document.parse(file.text).owned else phrase("It is a hand-written skill.")


def _forget_sessions(forgetting: Forgetting, workspace: Workspace) -> None:
    if not (unlearning := Unlearning(forgetting, workspace)).touched:
        return

    def change(file: File) -> File | None:
        text = unlearning.strip(file.text) if _OWN_FILE.match(file.name) else file.text
        return File(file.name, text) if text or not file.text else None

    for folder in _folders([workspace], False, {lesson.user_id for lesson in unlearning.gone}):
        erase(forgetting, folder, change)
    for copy in Version.objects.filter(copied_from=workspace).exclude(workspace=workspace):
        if unlearning.strip(copy.text) != copy.text:
            forgetting.cannot_reach(
                f"{copy.workspace}/{copy.path.split('/')[-2]}", phrase("It is a copy in another workspace.")
            )
    unlearning.erase_rows()
