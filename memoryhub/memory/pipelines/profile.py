"""A user's profile: edited by them, or merged from the candidates that their agents saved."""

from itertools import accumulate

from django.contrib.auth.models import User
from django.utils.translation import gettext_noop

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict
from memoryhub.files import storage
from memoryhub.memory.entries.editing import require_revision
from memoryhub.memory.folder import (
    CANDIDATES,
    MERGED_CANDIDATES,
    PROFILE,
    PROFILE_BACKUP,
    change_file,
    held,
    profile_key,
    profile_path,
    with_line,
)
from memoryhub.memory.formats.lines import FRONT_MATTER, visible
from memoryhub.memory.pipelines import activity, asking, instructions, replies
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.store import writes
from memoryhub.store.models import Cause


def candidates(user: User) -> list[str]:
    return facts_in(storage.read(profile_path(user, CANDIDATES)).text)


def merged_candidates(user: User) -> list[str]:
    return facts_in(storage.read(profile_path(user, MERGED_CANDIDATES)).text)


def facts_in(text: str) -> list[str]:
    return [line for line in visible(text).split("\n") if line.strip() and not line.startswith("#")]


def save(user: User, text: str, revision: str | None, name: str = PROFILE) -> None:
    """The profile's last version is kept beside it."""
    with held(profile_path(user, name)) as file:
        if revision is not None:
            require_revision(file, revision)
        if file.exists and name == PROFILE:
            storage.replace(profile_path(user, PROFILE_BACKUP), file.data)
        text = redactor_for(None)(text.replace("\r\n", "\n"))
        writes.write(profile_key(file.path), file, text, Cause.EDITED, user=user)


def merge(user: User, settings: MemorySettings, count: int | None) -> None:
    """Merge the first `count` candidates. Only those that the model saw leave the list, so a later one is not lost."""
    waiting, old = candidates(user)[:count], storage.read(profile_path(user))
    if not waiting:
        return
    room = asking.fitted(settings).distill_max_input_chars - len(old.text)
    fitting = sum(size <= room for size in accumulate(map(len, waiting)))
    taken = waiting[: max(fitting, 1)]
    front = match[0] if (match := FRONT_MATTER.match(old.text)) else ""
    body, listed = old.text.removeprefix(front), "\n".join(taken)
    merged = asking.ask(
        asking.distil_route(settings),
        settings,
        None,
        gettext_noop("Profile merge"),
        instructions.PROFILE.format(limit=replies.PROFILE_CHARS),
        f"USER.md:\n{body.strip() or '(empty)'}\n\nCandidates:\n{listed}",
        lambda reply: replies.read_profile(reply, body),
        whole_file=True,
        user=user,
    )
    with held(profile_path(user, CANDIDATES)) as file:
        if not set(taken) <= set(candidates(user)):
            raise Conflict(phrase("A candidate was edited while the model was reading it."))
        save(user, front + merged, old.revision)
        change_file(profile_path(user, MERGED_CANDIDATES), lambda text: with_line(text, listed))
        rest = [line for line in file.text.split("\n") if visible(line) not in taken]
        writes.write(profile_key(file.path), file, "\n".join(rest), Cause.AUTOMATIC)
    activity.note(user, activity.Stage.PROFILE, phrase("Candidates merged: %(count)s.", count=len(taken)))
