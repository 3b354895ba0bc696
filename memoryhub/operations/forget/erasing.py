"""Carrying out a request to forget. The API, the command and the page all come through here."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from django.conf import settings
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.config.models import Fingerprint
from memoryhub.config.redaction import Filter, RedactSettings, forgotten_prints, redact_settings
from memoryhub.database import write_transaction
from memoryhub.errors import Forbidden, Invalid, NotFound
from memoryhub.files import storage
from memoryhub.journal.models import Session, Tombstone, session_digest
from memoryhub.operations.forget import patterns, stored, unreachable
from memoryhub.operations.models import Erasure
from memoryhub.operations.pausing import jobs_paused
from memoryhub.phrases import freeze, phrase
from memoryhub.store.erasing import folders
from memoryhub.store.erasing.request import Forgetting, Report
from memoryhub.store.erasing.scrub import Scrub
from memoryhub.text import spellings
from memoryhub.text.cleaning import storable
from memoryhub.text.fingerprints import print_of
from memoryhub.text.redaction import DEFAULT_MASK
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace


@dataclass(frozen=True)
class Target:
    kind: Erasure.Kind
    value: str = field(default="", repr=False)  # the text, or the session's id
    whole_words: bool = False  # then the text stays where it is only a part of a longer word

    @classmethod
    def of(
        cls, *, text: str | None = None, session: str | None = None, patterns: bool = False, whole_words: bool = True
    ) -> "Target":
        given = {
            Erasure.Kind.TEXT: text,
            Erasure.Kind.SESSION: session,
            Erasure.Kind.PATTERNS: "" if patterns else None,
        }
        targets = [cls(kind, storable(value).strip()) for kind, value in given.items() if value is not None]
        if len(targets) != 1:
            raise Invalid(phrase("Say what to forget: give exactly one of text, session and patterns."))
        return replace(targets[0], whole_words=whole_words and not spellings.is_key(targets[0].value))


def forget(caller: Caller, target: Target, workspace: Workspace | None = None, *, dry_run: bool) -> Report:
    """In `workspace`, or wherever the caller is an admin. Repeating it is safe, and finishes an interrupted run."""
    report = Report(dry_run)
    whole = Forgetting(_scope(caller, workspace), caller.is_site_admin and workspace is None, report)
    if target.kind == Erasure.Kind.SESSION:
        report.sessions = _with_subagents(_sessions(whole.workspaces, target.value))
        if not report.sessions:
            return report
        whole.workspaces, whole.site_wide = list({session.workspace for session in whole.sessions}), False
        parts = [whole]
    elif target.kind == Erasure.Kind.TEXT:
        whole.scrub = Scrub(_scrubber(target, None))
        parts = _by_redaction(whole, lambda group: _scrubber(target, group[0]), target.value)
    else:
        parts = _by_redaction(whole, patterns.filter_for)

    if dry_run:
        _apply(parts, None)
    else:
        _erase(caller, target, whole, parts)
    if any(isinstance(part.scrub.filter, spellings.Scrubber) and part.scrub.filter.passed_over for part in parts):
        why = phrase("It also stands within longer words, which stay. To mask it there, turn off whole words.")
        whole.cannot_reach(phrase("Longer words"), why)
    if target.kind == Erasure.Kind.TEXT:
        unreachable.list_names(whole)
    unreachable.list_copies(whole)
    unreachable.list_site_copies(whole, with_paths=caller.is_site_admin)
    report.unreachable = list(dict.fromkeys(report.unreachable))
    return report


def visible_erasures(caller: Caller) -> QuerySet[Erasure]:
    """A workspace's admins see those that touched nothing but their workspaces."""
    erasures = Erasure.objects.select_related("user").prefetch_related("workspaces")
    if caller.is_site_admin:
        return erasures
    theirs = access.visible(caller, Role.ADMIN)
    others = Workspace.objects.exclude(pk__in=theirs)
    return erasures.filter(workspaces__in=theirs).exclude(Q(site_wide=True) | Q(workspaces__in=others)).distinct()


def lift(caller: Caller, pk: int) -> None:
    """Let what was forgotten be stored again, if it comes again."""
    if (erasure := visible_erasures(caller).filter(pk=pk).first()) is None:
        raise NotFound(phrase("There is no such item in your workspaces."))
    with write_transaction():
        erasure.prints.all().delete()
        erasure.tombstones.all().delete()
        Erasure.objects.filter(pk=pk, lifted_at=None).update(lifted_at=timezone.now())


def _scope(caller: Caller, workspace: Workspace | None) -> list[Workspace]:
    if workspace:
        access.require(caller, workspace, Role.ADMIN)
        return [workspace]
    workspaces = list(access.visible(caller, Role.ADMIN))
    if not workspaces and not caller.is_site_admin:
        raise Forbidden(phrase("Only a workspace's admin can forget. Ask yours."))
    return workspaces


def _sessions(workspaces: list[Workspace], key: str) -> list[Session]:
    """Empty if it is forgotten already."""
    sessions = list(Session.objects.filter(workspace__in=workspaces, key=key).select_related("workspace"))
    if not sessions and not Tombstone.objects.filter(workspace__in=workspaces, digest=session_digest(key)).exists():
        raise NotFound(phrase("There is no session with that id in the workspaces where you are an admin."))
    return sessions


def _with_subagents(sessions: list[Session]) -> list[Session]:
    found = list(sessions)
    for session in found:
        children = Session.objects.filter(workspace=session.workspace, parent=session.key, is_subagent=True)
        found += [child for child in children.select_related("workspace") if child not in found]
    return found


def _scrubber(target: Target, workspace: Workspace | None) -> Filter:
    mask = redact_settings(workspace).mask or DEFAULT_MASK
    spellings.check(target.value, mask)
    return spellings.Scrubber(target.value, mask=mask, whole_words=target.whole_words)


def _by_redaction(
    whole: Forgetting, filter_for: Callable[[list[Workspace | None]], Filter], text: str = ""
) -> list[Forgetting]:
    """One part for each mask and set of patterns in use. They all report to `whole`."""
    groups: dict[tuple[RedactSettings, object], list[Workspace | None]] = defaultdict(list)
    for workspace in [*whole.workspaces, *([None] if whole.site_wide else [])]:
        groups[redact_settings(workspace), forgotten_prints(workspace)].append(workspace)
    return [
        Forgetting(
            list(filter(None, group)),
            None in group,
            whole.report,
            Scrub(filter_for(group), settings.mask or DEFAULT_MASK, text),
        )
        for (settings, _prints), group in groups.items()
    ]


def _erase(caller: Caller, target: Target, whole: Forgetting, parts: list[Forgetting]) -> None:
    with storage.locked(settings.DATA_DIR / "forget"), jobs_paused():
        with write_transaction():
            erasure = Erasure.objects.create(kind=target.kind, user=caller.user, site_wide=whole.site_wide)
            erasure.workspaces.set([] if whole.site_wide else whole.workspaces)
            if target.kind == Erasure.Kind.TEXT:
                erasure.prints.set(_keep_out(target, [None] if whole.site_wide else whole.workspaces))
            stored.drop_replies_under_way(whole)
        _apply(parts, erasure)
        erasure.stored_changes = [[freeze(place), count] for place, count in whole.report.changed.items()]
        erasure.finished_at = timezone.now()
        erasure.save()
        if connection.vendor == "sqlite" and not stored.purge_free_space():
            whole.cannot_reach("SQLite", phrase("A long read kept old rows in its log. Forget the same thing again."))


def _keep_out(target: Target, workspaces: Sequence[Workspace | None]) -> list[Fingerprint]:
    """From now on, mask the text on its way into `workspaces`. None stands for the whole site."""
    prints = [print_of(each, whole_words=target.whole_words) for each in spellings.spellings_of(target.value)]
    rows = (Fingerprint(workspace=workspace, **each._asdict()) for workspace in workspaces for each in prints)
    return Fingerprint.objects.bulk_create(rows)


def _apply(parts: list[Forgetting], erasure: Erasure | None) -> None:
    for part in parts:
        for plugin in plugins.installed():
            # Without the session, a second try could not tell what came of it.
            with nullcontext() if part.sessions else part.trying(str(plugin.title)):
                _apply_to(plugin, part)
        if (tombstones := stored.erase(part)) and erasure:
            erasure.tombstones.set(tombstones)


def _apply_to(plugin: plugins.Plugin, part: Forgetting) -> None:
    declared = [] if part.sessions else list(plugin.folders(part.workspaces, part.site_wide))
    part.scrub.taken.update(*(folder.entries() for folder in declared), *(rows.names(part) for rows in plugin.rows))
    if plugin.forget:
        plugin.forget(part)
    for folder in declared:
        folders.erase(part, folder)
    for rows in plugin.rows:
        rows.erase(part)
    if plugin.forgotten:
        plugin.forgotten(part)
