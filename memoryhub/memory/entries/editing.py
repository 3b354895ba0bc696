"""Changes to MEMORY.md, pins and profile candidates. Pages, routes, tools and pipelines all come through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from pathlib import Path

from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, Refusal
from memoryhub.files import storage
from memoryhub.memory.entries import candidates, proposals, resemblance
from memoryhub.memory.entries.proposals import Offer
from memoryhub.memory.folder import (
    CANDIDATES,
    COLD,
    MEMORY,
    PINNED,
    Folder,
    held,
    profile_key,
    profile_path,
    with_line,
)
from memoryhub.memory.formats import cold, entries, lifecycle
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.formats.lifecycle import Change, Draft
from memoryhub.memory.formats.markers import Metadata
from memoryhub.memory.models import Trace
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.review.models import State
from memoryhub.store import writes
from memoryhub.store.models import Cause, Key
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces.models import Workspace

MAX_LINE_CHARS = 500


class Fate(StrEnum):
    SAVED = "saved"
    KNOWN = "known"
    PROPOSED = "proposed"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Done:
    changed: int
    revision: str
    id: str | None
    backup: str | None


def act(
    workspace: Workspace, action: str, revision: str, key: str = "", reason: str = "", title: str = "", body: str = ""
) -> Done:
    """One lifecycle action, if `revision` is still that of MEMORY.md or of the entry. The file is backed up first."""
    redact, now = redactor_for(workspace), timezone.now()
    reason = redact(reason)
    actions: dict[str, Callable[[str], Change]] = {
        "migrate": lambda text: lifecycle.migrate(text, now),
        "correct": lambda text: lifecycle.correct(text, key, lifecycle.draft(redact(title), redact(body)), reason, now),
        "retract": lambda text: lifecycle.retract(text, key, reason, now),
        "restore": lambda text: lifecycle.restore(text, key, reason, now),
    }
    if action not in actions:
        raise Refusal(phrase("action must be one of %(names)s.", names=", ".join(actions)))
    folder = Folder(workspace)
    with held(folder.path(MEMORY)) as file:
        entry = entries.parse(file.text).follow(key)
        if entry and entry.revision == revision:
            key = entry.key
        else:
            require_revision(file, revision)
        change = actions[action](file.text)
        if not change.changed:
            return Done(0, file.revision, None, None)
        backup = folder.back_up(file)
        return Done(change.changed, folder.write(file, change.text, Cause.EDITED), change.id, backup)


def require_revision(file: storage.Snapshot, revision: str) -> None:
    if file.revision != revision:
        raise Conflict(phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=file.path.name))


def new_draft(workspace: Workspace, title: str, body: str, metadata: Metadata) -> Draft:
    """Without a title, the start of the body is one."""
    redact = redactor_for(workspace)
    body = redact(body)
    return lifecycle.draft(
        redact(title).strip() or one_line(body, 60), body, replace(metadata, tags=tuple(map(redact, metadata.tags)))
    )


def offer(workspace: Workspace, settings: MemorySettings, offers: Sequence[Offer], receipt: str = "") -> list[Fate]:
    """Add what is new. What contradicts or resembles an entry goes to the review inbox; what is known is dropped."""
    folder, now, fates = Folder(workspace), timezone.now(), []
    with held(folder.path(MEMORY)) as file:
        text, archived = file.text, [record.entry for record in cold.parse(folder.read(COLD).text)]
        before = entries.parse(text)
        for new in offers:
            title, body = new.draft.title, new.draft.body
            if any(_settles(entry, new) for entry in (*entries.parse(text).entries, *archived)):
                fates.append(Fate.KNOWN)
                continue
            likeness = (
                resemblance.contradicted(body, before.current)
                or resemblance.closest(title, body, before.current, settings.dup_threshold)
                or resemblance.contradicted(body, (entry for entry in archived if entry.is_current))
                or resemblance.closest(title, body, (*before.entries, *archived), settings.dup_threshold)
                or resemblance.repeated(title, body, before.entries)
            )
            about = {"day": settings.day_of(now), "title": title, "text": body, "proposed": likeness is not None}
            traces = (
                Trace(workspace=workspace, session=s, kind=Trace.Kind.ENTRY, **about) for s in new.sessions or [""]
            )
            writes.record(folder.key(file.path), traces)
            if likeness:
                waits = proposals.propose_entry(workspace, new, likeness, correctable=likeness.entry in before.current)
                fates.append(Fate.PROPOSED if waits else Fate.REJECTED)
            else:
                text = lifecycle.add(text, new.draft, "Learned from a conversation", now).text
                fates.append(Fate.SAVED)
        if text != file.text:
            folder.add(file, entries.append(text, receipt + "\n") if receipt else text)
    return fates


def _settles(entry: Entry, new: Offer) -> bool:
    """A withdrawn fact can come back, but not from a log that is no newer than its withdrawal."""
    if not entry.is_current:
        withdrawn = entry.marker.events[-1].at[:10] if entry.marker and entry.marker.events else ""
        if not new.made_by or str(new.draft.metadata.day) > withdrawn:
            return False
    return resemblance.says(entry, new.draft.title, new.draft.body)


def pin(workspace: Workspace, day: date, text: str, session: str = "") -> Fate:
    folder = Folder(workspace)
    folder.create()
    path, trace = folder.path(PINNED), Trace(workspace=workspace, session=session, kind=Trace.Kind.PIN, day=day)
    return _add_line(folder.key(path), path, text, trace)


def as_pin(entry: Entry) -> str:
    """The entry as one line."""
    title, body = one_line(entry.title), one_line(entry.body)
    if entry.title == entries.PREAMBLE or body.startswith(title.rstrip("…")):
        return body
    return f"{title}: {body}" if body else title


def is_pinned(entry: Entry, pins: str) -> bool:
    return _has_line(pins, as_pin(entry))


def add_candidate(workspace: Workspace, user: User, day: date, text: str, session: str = "") -> Fate:
    path = profile_path(user, CANDIDATES)
    trace = Trace(workspace=workspace, session=session, kind=Trace.Kind.CANDIDATE, day=day)
    return _add_line(profile_key(path), path, text, trace)


def propose_candidate(workspace: Workspace, user: User, text: str, session: str = "") -> Fate:
    state = candidates.propose(workspace, user, f"- {_one_fact(workspace, text)}", session)
    return {State.PENDING: Fate.PROPOSED, State.APPROVED: Fate.KNOWN, State.REJECTED: Fate.REJECTED}[state]


def _one_fact(workspace: Workspace | None, text: str) -> str:
    fact = one_line(redactor_for(workspace)(text)).replace("<!--", "<! --")
    if not 0 < len(fact) <= MAX_LINE_CHARS:
        raise Refusal(phrase("Give one fact of at most %(limit)s characters.", limit=MAX_LINE_CHARS))
    return fact


def _has_line(text: str, fact: str) -> bool:
    return any(line.endswith(f"] {fact}") for line in text.split("\n"))


def _add_line(key: Key, path: Path, text: str, trace: Trace) -> Fate:
    fact = _one_fact(trace.workspace, text)
    with held(path) as file:
        if _has_line(file.text, fact):
            return Fate.KNOWN
        trace.text = f"- [{trace.day}] {fact}"
        writes.record(key, [trace])
        writes.add(file, with_line(file.text, trace.text))
    return Fate.SAVED
