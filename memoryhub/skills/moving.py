"""How skills and lessons follow a workspace that moves, gains a checkout or is merged."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.files.paths import inside
from memoryhub.skills.document import Document
from memoryhub.skills.guards.models import Guard, Mode
from memoryhub.skills.lessons import files, items, proposals, reading
from memoryhub.skills.library import mirror, sharing
from memoryhub.skills.library.shelves import FILE_NAME, REPEAT_MARK, Scope, Shelf, Skill, shelf_of
from memoryhub.skills.library.supporting import all_files_of
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.store import copies, versions, writes
from memoryhub.store.models import Cause
from memoryhub.workspaces import checkouts
from memoryhub.workspaces.declarations import Brought, Clash, Moving
from memoryhub.workspaces.models import Workspace, hosted_root

_MAIN_FILE = re.compile(r"[^/]+/skills/[^/]+(/skill)?\.md", re.IGNORECASE)


def _shelves(workspace: Workspace) -> list[Shelf]:
    return [shelf_of(workspace, scope) for scope in (Scope.PROJECT, Scope.DSH)]


def _files(source: Workspace, target: Workspace) -> Iterator[Brought]:
    for active, there in zip(_shelves(source), _shelves(target), strict=True):
        for shelf, other in ((active, there), (active.other_side, there.other_side)):
            skills = shelf.skills()
            for skill in skills:
                yield from _files_of(skill, other)
            if not source.is_linked:  # its folder is about to go
                yield from _strays(shelf, {skill.location for skill in skills})


def _strays(shelf: Shelf, skills: set[Path]) -> Iterator[Brought]:
    for entry in set(shelf.folder.glob("*")) - skills:
        for path in (path for path in (entry, *entry.rglob("*")) if path.is_file() and not path.is_symlink()):
            if not path.name.endswith(storage.TEMP_SUFFIX):
                yield Brought(path.relative_to(shelf.home).as_posix(), path.read_bytes())


def _files_of(skill: Skill, there: Shelf) -> Iterator[Brought]:
    """Distilled skills of one name become one. Any other that finds its name taken gets a number."""
    if not skill.file.exists:
        raise Refusal(skill.error)
    for number in count(1):
        entry, data = skill.entry, skill.file.data
        if number > 1:
            entry = f"{skill.name}{REPEAT_MARK if there.archived else '-'}{number}"
        if number > 1 and skill.document.name and not (there.archived or skill.error):
            data = skill.file.encode(skill.document.with_key("name", entry).text(portable=False))
        found = there.find(entry)
        is_same = found is not None and found.file.data.splitlines() == data.splitlines()
        if found is None or is_same or (found.owned and skill.owned and not there.archived):
            break
    main = found.file.path if found else there.folder / (f"{entry}.md" if skill.flat else f"{entry}/{FILE_NAME}")
    folder = there.folder.relative_to(there.home) / (found.entry if found else entry)
    yield Brought(main.relative_to(there.home).as_posix(), data)
    for file in all_files_of(skill):
        if not copies.is_bookkeeping(file.name, data := file.read()):
            yield Brought((folder / file.name).as_posix(), data, file.executable)


def _join(path: str, kept: str, brought: str) -> str | None:
    if not _MAIN_FILE.fullmatch(path):
        return None
    present = set(items.texts(kept))
    for item in items.read(brought):
        kept = kept if item.text in present else items.added(kept, item.text, item.heading)
    return kept


def _settle(workspace: Workspace, moved: bool) -> None:
    if workspace.has_gone:
        return
    for shelf in _shelves(workspace):
        with files.holding(workspace):
            _take_over_copies(shelf)
            if moved:
                _restore(shelf)
                _turn_into_copies(shelf)
        mirror.refresh(shelf)


def _take_over_copies(shelf: Shelf) -> None:
    """In a checkout that has become the workspace's own folder, our copies are the originals now."""
    workspace, place = shelf.workspace, shelf.folder.relative_to(shelf.home)
    homes = [
        hosted_root(slug).resolve() for slug in (workspace.slug, *workspace.former_slugs.values_list("slug", flat=True))
    ]
    homes += map(Path, workspace.checkouts.values_list("path", flat=True))
    sources = {copies.source_of(home / place) for home in homes}
    copies.release(shelf.folder, lambda copy: copy.source in sources)


def _restore(shelf: Shelf) -> None:
    """A new clone lacks the skills that were never committed, and their lessons must not count as deleted by hand."""
    approved = shelf.workspace.lessons.filter(state=LessonState.APPROVED, scope=shelf.scope, user=None, retires=False)
    for name in set(approved.values_list("skill", flat=True)):
        skill, latest = shelf.find(name), versions.of(shelf.key_of(name)).first()
        if latest is None or (skill and not skill.owned) or (skill is None and shelf.other_side.find(name)):
            continue
        file = skill.file if skill else storage.read(shelf.file_for(name))
        text, written = file.text or latest.text, items.texts(latest.text)
        for lesson in approved.filter(skill=name).order_by("pk"):
            if lesson.text in written and not files.item_of(text, lesson):
                text = items.added(text, lesson.text, lesson.heading)
        if text != file.text:
            writes.write(shelf.key_of(name), file, text, Cause.RESTORED)


def _turn_into_copies(shelf: Shelf) -> None:
    """What we distilled into a folder that is now one checkout among others must follow the originals."""
    place, source = shelf.folder.relative_to(shelf.home), copies.source_of(shelf.folder)
    originals = {skill.name: skill for skill in shelf.skills() if skill.owned and not sharing.obstacle(skill)}
    for checkout in checkouts.on_this_machine(shelf.workspace):
        for name, skill in originals.items():
            with suppress(Refusal):
                file = storage.read(inside(checkout, place, name, FILE_NAME))
                if Document.parse(file.text).owned and set(items.texts(file.text)) <= set(items.texts(skill.file.text)):
                    copies.claim(file.path.parent, source, [FILE_NAME])


def _merged(workspace: Workspace) -> None:
    if workspace.has_gone:
        return
    reading.sync(workspace)
    pending = workspace.lessons.filter(state=LessonState.PENDING)
    with files.holding(workspace):
        for scope, name in set(pending.values_list("scope", "skill")):
            with suppress(Refusal):  # the inbox names the cause
                proposals.rebuild(shelf_of(workspace, Scope(scope)), name)


def _either_guard(kept: Guard, other: Guard) -> None:
    """Of a lesson that both had."""
    if kept.mode == Mode.OFF and other.mode != Mode.OFF:
        kept.mode, kept.paused_from, kept.command, kept.path = other.mode, "", other.command, other.path


moving = Moving(
    [Clash(Lesson, by=("user", "scope", "text", "state", "retires")), Clash(Guard, _either_guard)],
    files=_files,
    join=_join,
    settle=_settle,
    merged=_merged,
)
