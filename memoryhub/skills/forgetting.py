"""What is particular to skills in forgetting: their format, and which rules came of a session.

Each text goes through the same change, so a proposal that matched its file before still does afterwards.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from django.utils.translation import gettext_noop

from memoryhub.config import store
from memoryhub.errors import Invalid
from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.review import decisions
from memoryhub.review.forgetting import proposals_of
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.document import MARKER_KEY, Document
from memoryhub.skills.evidence.assessment import assess, body_of
from memoryhub.skills.lessons import files
from memoryhub.skills.lessons.files import holding
from memoryhub.skills.library import mirror
from memoryhub.skills.library.shelves import FILE_NAME, Scope, Shelf, shelves_of
from memoryhub.skills.models import Checkpoint, Lesson, Load, Telling
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.statements import headings, statements, without_rules
from memoryhub.store.erasing import rows
from memoryhub.store.erasing.folders import File, Folder, erase
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import Rows
from memoryhub.store.erasing.scrub import Scrub, as_name, in_markdown, ours, plain
from memoryhub.store.models import Version
from memoryhub.workspaces.models import Workspace

_KEYS = {"name": as_name, MARKER_KEY: ours} | dict.fromkeys(("description", "whentouse", "metadata"), plain)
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
        {"target": in_path, "data.rules.text": plain, "data.commands.text": plain}
        | dict.fromkeys(("name", "data.resembles", "data.absorbs.name"), as_name)
        | {"data.absorbs.entry": lambda entry, scrub: in_path(f"{entry}.md", scrub).removesuffix(".md")}
        | dict.fromkeys(("content", "base", "data.draft", "data.absorbs.text"), in_skill),
    ),
    Rows(
        Lesson,
        gettext_noop("lessons"),
        (
            *("text", "proposed", "heading", "wording", "reason", "stored_warnings", "suggested_guard"),
            *("evidence.commands.text", "evidence.doubts"),
        ),
        {"skill": as_name, "scope": ours, "made_by": ours},
        lock=lambda lesson: files.holding(lesson.workspace),
    ),
    Rows(Telling, gettext_noop("sources of lessons"), ["quote"], {"session": ours}, session="session"),
    Rows(Checkpoint, gettext_noop("skill reviews"), ["stored_outcome"], workspace="session__workspace"),
    Rows(Load, gettext_noop("skill loads"), formats={"name": as_name}),
)


def folders(workspaces: Sequence[Workspace], site_wide: bool) -> Iterator[Folder]:
    for shelf in _shelves(workspaces, site_wide):
        yield from map(_folder, (shelf, shelf.other_side))


def forget(forgetting: Forgetting) -> None:
    for workspace in forgetting.workspaces if forgetting.sessions else ():
        with holding(workspace):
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
    """A rule goes unless another session backs it too."""
    proposals = Proposal.objects.filter(plugin=DistillSettings.name, workspace=workspace)
    if not (touched := list(proposals.filter(turns__session__in=forgetting.sessions).distinct())):
        return
    turns = set(Turn.objects.filter(session__in=forgetting.sessions, workspace=workspace).values_list("pk", flat=True))
    theirs = [proposal for proposal in touched if not proposal.turns.exclude(session__in=forgetting.sessions).exists()]
    rules = {
        rule["text"]
        for proposal in touched
        for rule in proposal.data.get("rules", [])
        if rule["turns"] and turns.issuperset(rule["turns"])
    }
    # Only a model's headings and descriptions come from the conversation.
    worded = [(Document.parse(p.content), Document.parse(p.base)) for p in theirs if p.made_by]
    titles = {line for new, old in worded for line in headings(new.body) - headings(old.body)}
    descriptions = {new.description for new, old in worded if new.description != old.description}

    def strip(text: str) -> str:
        with suppress(Invalid):
            old = Document.parse(text)
            body = without_rules(old.body, rules)
            if body != old.body and not statements(body):
                return ""
            if body != old.body or old.description in descriptions:
                new = old.with_body("\n".join(line for line in body.splitlines() if line not in titles))
                return (new.without_wording() if old.description in descriptions else new).text(
                    portable=old.is_portable
                )
        return text

    def change(file: File) -> File | None:
        text = strip(file.text) if _OWN_FILE.match(file.name) else file.text
        return File(file.name, text) if text or not file.text else None

    for folder in folders([workspace], site_wide=False):
        erase(forgetting, folder, change)
    for copy in Version.objects.filter(copied_from=workspace).exclude(workspace=workspace):
        if strip(copy.text) != copy.text:
            forgetting.cannot_reach(
                f"{copy.workspace}/{copy.path.split('/')[-2]}", phrase("It is a copy in another workspace.")
            )
    gone = [proposal.pk for proposal in theirs]
    rows.delete(forgetting, phrase("proposals"), proposals.filter(pk__in=gone))
    for proposal in list(proposals.exclude(pk__in=gone)):
        with decisions.locked(proposal):
            _strip_proposal(forgetting, proposal, strip, turns)


def _strip_proposal(forgetting: Forgetting, proposal: Proposal, strip: Callable[[str], str], turns: set[int]) -> None:
    absorbs = proposal.data.get("absorbs", {})
    before = (proposal.content, proposal.base, absorbs.get("text", ""))
    proposal.content, proposal.base, absorbs["text"] = after = tuple(map(strip, before))
    if not (theirs := turns.intersection(proposal.turns.values_list("pk", flat=True))) and after == before:
        return
    forgetting.note(phrase("proposals"), rows.key_of(Proposal, proposal.pk))
    if forgetting.dry_run:
        return
    if not statements(body_of(proposal.content)):
        proposal.delete()
        return
    if not proposal.base:
        proposal.action = Action.CREATE
    proposal.summary = Document.parse(proposal.content).description
    proposal.turns.remove(*theirs)
    proposal.support = proposal.turns.values("session").distinct().count()
    for rule in proposal.data.get("rules", []):
        rule["turns"] = [turn for turn in rule["turns"] if turn not in theirs]
    assess(proposal, [])
    if proposal.state != State.PENDING:
        proposal.warnings = []  # they compared it with a library that has moved on
    proposal.save()
