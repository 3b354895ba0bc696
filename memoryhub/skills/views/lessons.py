"""The inbox, lesson by lesson, and each lesson's own page."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.db.models import F, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memoryhub.accounts.callers import Caller
from memoryhub.errors import Invalid, Refusal
from memoryhub.journal.models import Turn
from memoryhub.phrases import message_of, phrase
from memoryhub.review import decisions
from memoryhub.review.models import Proposal, State
from memoryhub.skills.forms import LessonsForm, NewLessonForm
from memoryhub.skills.lessons import access, deciding, files, reading, writing
from memoryhub.skills.models import Lesson, Lessons, LessonState, Telling
from memoryhub.skills.sticking import views as sticking
from memoryhub.skills.views import backlog
from memoryhub.text.likeness import overlap
from memoryhub.text.sentences import split_sentences
from memoryhub.web.pages import ALL, chosen_workspace, chosen_workspaces, done, paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access as workspaces
from memoryhub.workspaces.models import Role

_MAYBES = 30
_OTHER_PROPOSALS = 5
_SOURCES = 8
_COMPARED_SENTENCES = 100


def inbox(request: HttpRequest) -> HttpResponse:
    """A decision is posted here and answered with the page, so that its Undo never outlives what it was about."""
    caller, chosen, result = caller_of(request), chosen_workspaces(request), _decide(request)
    state = request.GET.get("state", "")
    state = state if state in LessonState.values else LessonState.PENDING
    if state in (LessonState.APPROVED, LessonState.RETIRED):
        reading.sync_for(caller, chosen)
    lessons = access.listed(caller, chosen)
    listed = lessons.filter(state=state)
    is_waiting = state in (LessonState.PENDING, LessonState.MAYBE)
    page = paged(request, listed if is_waiting else listed.order_by("-decided_at", "-pk"))
    workspace = chosen_workspace(request)
    context = result | {
        "here": "?"
        + urlencode({"workspace": workspace.slug if workspace else ALL, "state": state, "page": page.number}),
        "state": state,
        "page": page,
        "rows": _rows(caller, page.object_list),
        "workspace": workspace,
        "writable": workspaces.visible(caller, Role.REVIEWER).filter(pk__in=chosen),
        "skills": _skill_names(lessons),
    }
    if state == LessonState.PENDING:
        maybes = lessons.filter(state=LessonState.MAYBE).order_by(F("told").desc(), "-pk")
        others = Proposal.objects.shown_to(caller.user).filter(workspace__in=chosen, state=State.PENDING, parts=0)
        context |= {
            "backlog": backlog.estimate(request) if request.method == "GET" else None,
            "maybes": _rows(caller, maybes[:_MAYBES]),
            "maybe_count": maybes.count(),
            "others": decisions.in_order(others.select_related("workspace"))[:_OTHER_PROPOSALS],
            "other_count": others.count(),
            "troubles": sticking.troubles(caller, chosen),
        }
    return render(request, "skills/lesson/inbox.html", context)


def show(request: HttpRequest, id: int) -> HttpResponse:
    caller, result = caller_of(request), _decide(request)
    lesson = access.find_fresh(caller, id)
    lessons = access.listed(caller, [lesson.workspace])
    context = {"here": lesson.url, "rows": _rows(caller, lessons.filter(pk=id)), "skills": _skill_names(lessons)}
    return render(request, "skills/lesson/page.html", result | context | _details(caller, lesson))


def details(request: HttpRequest, id: int) -> HttpResponse:
    caller = caller_of(request)
    return render(request, "skills/lesson/details.html", _details(caller, access.find(caller, id)))


@require_POST
def write(request: HttpRequest) -> HttpResponse:
    caller, data = caller_of(request), NewLessonForm.read(request)
    workspace = workspaces.by_slug(caller, data["workspace"], Role.REVIEWER)
    lesson = writing.write(caller, workspace, data["text"], data["skill"], everywhere=data["everywhere"])
    return done(request, lesson.url, _("Saved."))


def _decide(request: HttpRequest) -> dict[str, Any]:
    """Among several, one that fails is reported and the rest go on."""
    if request.method != "POST":
        return {}
    caller, data = caller_of(request), LessonsForm.read(request)
    if not data["lesson"]:
        raise Invalid(phrase("Tick at least one lesson."))
    verdict, decided, failures = data["verdict"] or "approve", [], []
    lessons = [access.find(caller, id, Role.REVIEWER) for id in data["lesson"]]
    for lesson in lessons[:: -1 if verdict == "undo" else 1]:
        was = lesson.state
        try:
            _apply(caller, lesson, verdict, LessonsForm.fields_of(request, lesson.pk))
            decided.append((lesson, lesson.state != was))
        except Refusal as refusal:
            failures.append((lesson, message_of(refusal)))
    return {
        "verdict": verdict,
        "decided": [lesson for lesson, _moved in decided],
        "undoable": [lesson for lesson, moved in decided if moved and verdict != "undo"],
        "failures": failures,
    }


def _apply(caller: Caller, lesson: Lesson, verdict: str, typed: dict[str, Any]) -> None:
    if verdict == "reject":
        deciding.reject(lesson, caller.user, version=typed["version"])
    elif verdict == "retire":
        deciding.retire(lesson, caller.user)
    elif verdict == "undo":
        deciding.undo(lesson, caller.user)
    else:
        everywhere = {"everywhere": True, "here": False}.get(verdict)
        access.require_move(caller, lesson, everywhere)
        deciding.approve(
            lesson,
            caller.user,
            text=typed["text"],
            skill=typed["skill"],
            everywhere=everywhere,
            version=typed["version"],
        )


def _rows(caller: Caller, lessons: Any) -> list[dict[str, Any]]:
    told = Prefetch("sources", access.sources(caller).select_related("turn").defer("turn__tools", "turn__answer"))
    changeable = set(workspaces.visible(caller, Role.REVIEWER).values_list("pk", flat=True))
    return [
        {
            "lesson": lesson,
            "version": deciding.version_of(lesson),
            "words": _own_words(lesson, list(lesson.sources.all())),
            "can_change": not caller.is_scoped if lesson.user_id else lesson.workspace_id in changeable,
        }
        for lesson in lessons.prefetch_related("replaces", told)
    ]


def _own_words(lesson: Lesson, sources: Sequence[Telling]) -> str:
    """What the user last said, unless the lesson is those very words."""
    words = next((source.quote for source in reversed(sources) if source.quote), "")
    if not words and sources and (turn := sources[-1].turn):
        sentences = split_sentences(turn.question)[:_COMPARED_SENTENCES]
        words = max(sentences, key=lambda sentence: overlap(sentence, lesson.text), default="")
    return "" if words.casefold().rstrip(".。") == lesson.text.casefold().rstrip(".。") else words


def _skill_names(lessons: Lessons) -> list[str]:
    live = lessons.filter(state__in=(LessonState.PENDING, LessonState.APPROVED))
    return sorted(set(live.values_list("skill", flat=True)))


def _details(caller: Caller, lesson: Lesson) -> dict[str, Any]:
    sources = access.sources(caller).filter(lesson=lesson).select_related("turn__session").reverse()
    commands = lesson.evidence.get("commands", [])
    turns = Turn.objects.filter(workspace__in=workspaces.visible(caller)).select_related("session")
    ran = turns.in_bulk({command["turn"] for command in commands} - {None})
    return (
        _change(lesson)
        | sticking.record(lesson)
        | {
            "lesson": lesson,
            "can_change": access.may_change(caller, lesson),
            "sources": [(source, _turn_before(source)) for source in sources[:_SOURCES]],
            "earlier_sources": max(sources.count() - _SOURCES, 0),
            "commands": [command | {"link": ran.get(command["turn"])} for command in commands],
        }
    )


def _turn_before(source: Telling) -> Turn | None:
    """What the agent had just done is often what the user corrects."""
    if source.turn is None:
        return None
    return source.turn.session.turns.filter(number__lt=source.turn.number).order_by("number").last()


def _change(lesson: Lesson) -> dict[str, Any]:
    try:
        shelf = files.shelf_with(lesson)
        before = files.text_of(shelf, lesson.skill)
        return {
            "file": "" if lesson.user_id else shelf.shown(shelf.file_for(lesson.skill)),
            "skill_url": shelf.url_of(lesson.skill) if before and not lesson.user_id else "",
            "before": before,
            "after": files.with_all(before, [lesson], shelf) if lesson.is_open else before,
        }
    except Refusal as refusal:
        return {"problem": message_of(refusal)}
