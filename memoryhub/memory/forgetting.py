"""What is particular to memory in forgetting: its formats, its digests, and what a session put into its files."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext_noop

from memoryhub.config import store
from memoryhub.errors import Invalid
from memoryhub.files import storage
from memoryhub.memory import folder as places
from memoryhub.memory.folder import ARCHIVE, COLD, HEAT, MEMORY, MERGED_CANDIDATES, PINNED, TRASH, profile_path
from memoryhub.memory.formats import erasing, logs
from memoryhub.memory.formats.entries import title_key
from memoryhub.memory.formats.erasing import in_memory
from memoryhub.memory.models import Activity, RecallCase, Trace
from memoryhub.memory.pipelines import cursors, digest
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.receipts.models import Receipt
from memoryhub.review.forgetting import proposals_of
from memoryhub.review.models import Proposal
from memoryhub.store import personal
from memoryhub.store.erasing import rows
from memoryhub.store.erasing.folders import File, Folder, erase
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import Rows
from memoryhub.store.erasing.scrub import Scrub, in_json
from memoryhub.workspaces import checkouts
from memoryhub.workspaces.models import Workspace

_MANAGED = {name.lower() for name in (MEMORY, PINNED, COLD, HEAT, places.RETAINED, "summary-pending.json")}

ROWS = (
    proposals_of(
        MemorySettings.name,
        dict.fromkeys(("content", "base", "data.alone"), in_memory)
        | {"name": lambda name, scrub: name if name == MEMORY else scrub(name)},
    ),
    Rows(RecallCase, gettext_noop("memory records"), ("prompt", "title", "passage"), session="session"),
    Rows(Activity, gettext_noop("memory records"), ["stored_message"]),
)


def in_file(file: File, scrub: Scrub) -> File:
    path = PurePosixPath(file.name)
    if not (_is_named_by_us(path.name) or path.name == ".gitignore"):
        path = path.with_stem(scrub.name(path.stem))
    erase = {".md": in_memory, ".txt": in_memory, ".json": _in_json}.get(path.suffix.lower())
    return File(str(path), erase(file.text, scrub) if erase else file.text)


def folders(workspaces: Sequence[Workspace], site_wide: bool) -> Iterator[Folder]:
    yield from map(_folder, workspaces)
    yield from map(_profile, User.objects.all() if site_wide else ())


def forget(request: Forgetting) -> None:
    for workspace in request.workspaces:
        with request.trying(workspace.root):
            if request.sessions:
                _forget_sessions(request, workspace)
            else:
                _forget_candidates(request, workspace)
                _redo_digests(request, workspace)
        for folder in [] if request.sessions else _in_other_checkouts(workspace):
            erase(request, folder)


def _folder(workspace: Workspace) -> Folder:
    return Folder(
        workspace.root.joinpath(*places.PLACE),
        phrase("memory files"),
        in_file,
        workspace,
        foreign=_foreign,
        url=lambda name: f"{reverse('memory:file')}?{urlencode({'workspace': workspace.slug, 'name': name})}",
        versions="/".join(places.PLACE),
        versions_place=phrase("memory versions"),
        rewritten=partial(_move_cursor, workspace),
    )


def _in_other_checkouts(workspace: Workspace) -> list[Folder]:
    """Recall reads these too, and one that was the workspace's own folder still has its logs."""
    found = (_folder(workspace.at(checkout)) for checkout in checkouts.on_this_machine(workspace))
    return [replace(folder, url=None, versions="", rewritten=None) for folder in found]


def _profile(user: User) -> Folder:
    return Folder(
        profile_path(user).parent,
        phrase("profiles"),
        lambda file, scrub: File(file.name, in_memory(file.text, scrub)),
        versions=f"profiles/{user.pk}",
        versions_place=phrase("memory versions"),
    )


def _is_named_by_us(name: str) -> bool:
    return name.lower() in _MANAGED or name.startswith(("MEMORY.bak-", "MEMORY.lifecycle-")) or bool(logs.day_of(name))


def _foreign(file: File) -> str:
    if file.name.startswith((f"{ARCHIVE}/", f"{TRASH}/")) or _is_named_by_us(PurePosixPath(file.name).name):
        return ""
    return phrase("This file is not one that memoryhub writes. Edit it yourself.")


def _in_json(text: str, scrub: Scrub) -> str:
    try:
        before = json.loads(text)
    except (ValueError, RecursionError):
        return scrub(text)
    return json.dumps(in_json(before, scrub), ensure_ascii=False, indent=2) if scrub.finds(before) else text


def _move_cursor(workspace: Workspace, old: storage.Snapshot, change: Callable[[str], str]) -> None:
    """The cursor moves with a log's text, or the whole log would be distilled again."""
    day = logs.day_of(old.path.name)
    is_live = day and old.path == places.Folder(workspace).log_path(day)
    if day and is_live and (distilled := old.text[: cursors.position(workspace, day, old.text)]):
        cursors.move(workspace, day, change(distilled))


def _redo_digests(request: Forgetting, workspace: Workspace) -> None:
    """A digest cuts its turn short, perhaps in the middle of the text, so it is made again from the masked turn."""
    settings, traces = store.load(MemorySettings, workspace), Trace.objects.filter(workspace=workspace)
    redone = {
        trace: digest.line_for(turn, settings, request.scrub)
        for trace in traces.filter(kind=Trace.Kind.DIGEST).select_related("turn").defer("turn__tools").iterator()
        if (turn := trace.turn) and request.scrub.finds([turn.user_messages, turn.answer])
    }
    if not (swaps := {trace.text: line for trace, line in redone.items() if line != trace.text}):
        return
    _delete_receipts(request, workspace, [said for line in swaps for said in logs.digests(line)])
    for folder in (_folder(workspace), *_in_other_checkouts(workspace)):
        erase(request, folder, lambda file: File(file.name, erasing.swap_lines(file.text, swaps)))
    for trace in (trace for trace in redone if trace.text in swaps):
        request.note(phrase("sources of files"), rows.key_of(Trace, trace.pk))
        if not request.dry_run:
            traces.filter(pk=trace.pk).update(text=redone[trace])


def _forget_candidates(request: Forgetting, workspace: Workspace) -> None:
    """A profile belongs to no workspace, but the facts that were saved from this one do."""
    if not request.site_wide:
        saved = Trace.objects.filter(workspace=workspace, kind=Trace.Kind.CANDIDATE).values_list("text", flat=True)
        _swap_candidates(request, {line: new for line in saved if (new := in_memory(line, request.scrub)) != line})


def _swap_candidates(request: Forgetting, swaps: dict[str, str]) -> None:
    for user in User.objects.all() if swaps else ():
        if any(line in storage.read(profile_path(user, MERGED_CANDIDATES)).text for line in swaps):
            request.cannot_reach(profile_path(user), phrase("A model merged such facts into this profile. Edit it."))
        erase(request, _profile(user), lambda file: File(file.name, erasing.swap_lines(file.text, swaps)))


def _forget_sessions(request: Forgetting, workspace: Workspace) -> None:
    sessions = [session for session in request.sessions if session.workspace_id == workspace.pk]
    if not (keys := {session.key for session in sessions}):
        return
    traces = list(Trace.objects.filter(workspace=workspace, session__in=keys))
    made = {(trace.title, trace.text) for trace in traces if trace.kind == Trace.Kind.ENTRY}
    lines = {line: "" for trace in traces if trace.kind != Trace.Kind.ENTRY for line in trace.text.split("\n")}

    def without(file: File) -> File:
        if file.name == HEAT:
            return File(HEAT, _cooled(file.text, {title_key(title) for title, _ in made}))
        return File(file.name, erasing.without_entries(erasing.swap_lines(file.text, lines), made))

    _forget_quotes(request, workspace, keys, traces)
    file = storage.read(places.Folder(workspace).path(MEMORY))
    for title in erasing.reworded(file.text, made):
        why = phrase("The entry “%(title)s” may hold what the session taught, in other words. Edit it.", title=title)
        request.cannot_reach(file.path, why)
    for folder in (_folder(workspace), *_in_other_checkouts(workspace)):
        erase(request, folder, without)
    _swap_candidates(request, {trace.text: "" for trace in traces if trace.kind == Trace.Kind.CANDIDATE})


def _forget_quotes(request: Forgetting, workspace: Workspace, keys: set[str], traces: list[Trace]) -> None:
    """Other sessions' rows quote these lines and entries, sometimes cut, so their openings are looked for."""
    openings = [erasing.opening(trace.title or trace.said) for trace in traces]
    _delete_receipts(request, workspace, openings)
    cases = RecallCase.objects.filter(workspace=workspace)
    tainted = [case.pk for case in cases if any(each in f"{case.title}\n{case.passage}" for each in openings)]
    rows.delete(request, phrase("memory records"), cases.filter(pk__in=tainted))
    proposals = Proposal.objects.filter(workspace=workspace, plugin=MemorySettings.name)
    bodies = [erasing.opening(trace.text) for trace in traces if trace.kind == Trace.Kind.ENTRY]
    tainted = [
        proposal.pk
        for proposal in proposals.iterator()
        if keys.intersection(proposal.data.get("sessions", ()))
        or any(b in proposal.base + proposal.content for b in bodies)
    ]
    rows.delete(request, phrase("proposals"), proposals.filter(pk__in=tainted))


def _delete_receipts(request: Forgetting, workspace: Workspace, quoting: list[str]) -> None:
    receipts, tainted = Receipt.objects.filter(workspace=workspace), []
    for pk, report in receipts.values_list("pk", "report").iterator():
        shown = "\n".join(
            [report["system"], report["recall"], *(each["title"] for each in report.get("candidates", ()))]
        )
        tainted += [pk] if any(each in shown for each in quoting) else []
    rows.delete(request, phrase("recall receipts"), receipts.filter(pk__in=tainted))


def _cooled(heat: str, keys: set[str]) -> str:
    if not any(key in heat for key in keys):
        return heat
    try:
        document = json.loads(heat)
        document["entries"] = {key: seen for key, seen in document["entries"].items() if key not in keys}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Invalid(phrase("%(name)s is damaged. Mend it or delete it.", name=HEAT)) from None
    return json.dumps(document, ensure_ascii=False, indent=2)


@receiver(pre_delete, sender=User)
def _remove_profile(instance: User, **_: Any) -> None:
    Proposal.objects.filter(plugin=MemorySettings.name, data__profile=instance.pk).delete()
    personal.remove(profile_path(instance).parent)
