"""One review of a session's new turns, by the rules reviewer or by a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from django.conf import settings as site
from django.db.models import Q

from memoryhub.files import storage
from memoryhub.jobs.kinds import Wait
from memoryhub.journal.models import Lesson, Turn
from memoryhub.llm.calls import Route, find_route
from memoryhub.phrases import phrase
from memoryhub.skills.evidence.journal import exchanges_of
from memoryhub.skills.models import Checkpoint
from memoryhub.skills.proposing import Filer, with_filer
from memoryhub.skills.reviewer.asking import consult
from memoryhub.skills.reviewer.prompt import first_window
from memoryhub.skills.rules.finder import find_rules
from memoryhub.skills.schema import DistillSettings
from memoryhub.workspaces.models import Workspace


def review(checkpoint: Checkpoint, settings: DistillSettings, turns: list[Turn]) -> tuple[list[Turn], str]:
    """Review the first of `turns`, as many as one review holds. Returns them, and what came of it."""

    def may_spend(turn: Turn) -> bool:
        return turn.may_spend or (turn.revision or 0) <= checkpoint.requested

    route = route_for(settings)
    if route is None and settings.provider_name == "spawn":
        raise Wait(phrase("The reviewer is set to spawn, but no model is chosen. Choose one, or set it to auto."))
    if route is None:
        return turns, _by_rules(checkpoint.session.workspace, settings, turns)
    alike = list(takewhile(lambda turn: may_spend(turn) == may_spend(turns[0]), turns))
    if may_spend(turns[0]):
        window = alike[: len(first_window(exchanges_of(alike)))]
        return window, _by_model(route, checkpoint, settings, window)
    if settings.provider_name == "spawn":
        return alike, phrase("Not reviewed, because model calls were declined at import.")
    return alike, _by_rules(checkpoint.session.workspace, settings, alike)


def route_for(settings: DistillSettings) -> Route | None:
    return None if settings.provider_name == "rules" else find_route(settings.provider, settings.model)


def no_rules() -> str:
    return phrase("No lasting rule was stated.")


@contextmanager
def filing(workspace: Workspace) -> Iterator[None]:
    """Sessions are reviewed side by side but filed one at a time, so that a shared rule makes one proposal."""
    with storage.locked(site.DATA_DIR / "distill" / str(workspace.pk)):
        yield


def _by_rules(workspace: Workspace, settings: DistillSettings, turns: list[Turn]) -> str:
    found = {turn: [rule for message in turn.user_messages for rule in find_rules(message)] for turn in turns}
    stating = [turn for turn in turns if found[turn]]
    if not stating:
        return no_rules()
    rules = [rule for turn in stating for rule in found[turn]]
    with filing(workspace):
        return with_filer(workspace, settings, lambda filer: filer.file_rules(rules, stating))


def _by_model(route: Route, checkpoint: Checkpoint, settings: DistillSettings, turns: list[Turn]) -> str:
    workspace = checkpoint.session.workspace
    if not any(turn.user_messages for turn in turns):
        return no_rules()
    reply = consult(route, Filer(workspace, settings), exchanges_of(turns), _notes(checkpoint, turns))
    if (draft := reply.skill) is None:
        return phrase("The model found nothing worth keeping.")
    with filing(workspace):
        if _changed_meanwhile(turns):
            raise Wait(phrase("The session changed during the review, which will run again."))
        return with_filer(workspace, settings, lambda filer: filer.file_draft(reply.action, draft, turns, str(route)))


def _changed_meanwhile(turns: list[Turn]) -> bool:
    """What was forgotten while the model was thinking must not come back through its reply."""
    stored = dict(Turn.objects.filter(pk__in=[turn.pk for turn in turns]).values_list("pk", "user_messages"))
    return any(stored.get(turn.pk, [None])[: len(turn.user_messages)] != turn.user_messages for turn in turns)


def _notes(checkpoint: Checkpoint, turns: list[Turn]) -> list[str]:
    """The turn records of these turns, and those that came too late for the last review."""
    wanted = Q(turn__in=turns)
    if checkpoint.reviewed_at:
        wanted |= Q(turn__revision__lte=checkpoint.revision, created_at__gt=checkpoint.reviewed_at)
    lessons = Lesson.objects.filter(wanted, turn__session=checkpoint.session_id)
    return list(lessons.order_by("turn__number").values_list("text", flat=True))
