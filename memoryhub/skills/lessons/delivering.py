"""Approved lessons for the agent: rules from the start, and the rest when a prompt calls for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from textwrap import indent

from memoryhub.config import store
from memoryhub.files.storage import revision_of
from memoryhub.offers import ContextRequest, Contribution, Moment, Passage, Section, Withdrawn
from memoryhub.phrases import phrase
from memoryhub.skills.lessons import reading, relevance
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.schema import DistillSettings
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces.models import Workspace

_STANDING = "# How work is done here\nThe user has set these rules for this project, and they still hold:"
_CALLED_FOR = "The user has also settled this for such work:"
_TOLD = "told"  # a note: how often each lesson had been told when the session first got it
_MOST_CALLED_FOR, _TITLE_CHARS, _WORDS_SHOWN = 5, 120, 6


def context(request: ContextRequest) -> Contribution:
    settings = store.load(DistillSettings, request.workspace)
    if not settings.enabled or request.moment is Moment.FAILURE:
        return Contribution()
    lessons = reading.in_force(request.caller, request.workspace)
    # The order stays as it was when the session began, or a lesson told again would spoil the prompt cache.
    noted: Mapping[str, int] = request.notes.get(_TOLD, {})
    told = {key_of(each): noted.get(key_of(each), each.told) for each in lessons}
    lessons.sort(key=lambda each: (not each.always_send, -told[key_of(each)], each.pk is None, each.pk))
    rules = _rules([each for each in lessons if each.kind == "rule" or each.always_send], settings.rules_max_chars)
    standing = {passage.key for passage in rules if not passage.left_out}

    section = Section("rules", phrase("Rules"), _STANDING, rules, settings.rules_max_chars, "rulesMaxChars", "system")
    if request.moment is Moment.PROMPT:
        # Its system prompt was written at the start: it lacks what was approved since, or all if we were down.
        missed = [each for each in rules if request.session and each.key in standing - request.sent]
        section = replace(section, passages=missed, block="recall")
    others = [each for each in lessons if key_of(each) not in standing]
    sections = [section, _called_for(request.prompt, others, settings.prompt_max_chars)]
    return Contribution([each for each in sections if each.passages], notes={} if told == noted else {_TOLD: told})


def withdrawn(workspace: Workspace) -> Iterator[Withdrawn]:
    """Also in the words in which the user said it. A guess that turned out to be no rule may still be true."""
    retired = Lesson.objects.filter(workspace=workspace.pk, state=LessonState.RETIRED, retires=False)
    rows = retired.exclude(approved_at=None, outdated_by=None)
    for at, instead, *texts in rows.values_list("decided_at", "outdated_by__text", "text", "sources__quote"):
        yield from (Withdrawn(at, text, instead or "") for text in texts if at and text)


def key_of(lesson: Lesson) -> str:
    """An item that was added by hand just now has no id yet."""
    return f"lesson:{lesson.pk}" if lesson.pk else f"item:{revision_of(lesson.text.encode())[:16]}"


def _rules(lessons: Sequence[Lesson], budget: int) -> list[Passage]:
    passages, room = [], budget + len("\n")
    for lesson in lessons:
        why = phrase("Sessions that said it: %(count)s", count=lesson.told) if lesson.told else ""
        passage = replace(_passage(lesson, budget), score=lesson.told, why=why)
        if len(passage.text) < room:
            room -= len(passage.text) + len("\n")
        else:
            reason = phrase("It did not fit rulesMaxChars, so it comes when a prompt calls for it.")
            passage = replace(passage, left_out=reason)
        passages.append(passage)
    return passages


def _called_for(prompt: str, lessons: Sequence[Lesson], budget: int) -> Section:
    matches = relevance.match(prompt, [each.text for each in lessons]) if prompt else []
    found = [(match, lesson) for match, lesson in zip(matches, lessons, strict=False) if match.words]
    passages = []
    for place, (match, lesson) in enumerate(sorted(found, key=lambda pair: (not pair[0].is_enough, -pair[0].score))):
        left_out = "" if place < _MOST_CALLED_FOR else phrase("Other lessons fit the prompt better.")
        passages.append(
            replace(
                _passage(lesson, budget),
                score=match.score,
                why=phrase("Shared words: %(words)s", words=", ".join(match.words[:_WORDS_SHOWN])),
                left_out=left_out if match.is_enough else phrase("It shares too little with the prompt."),
            )
        )
    return Section("lessons", phrase("Lessons"), _CALLED_FOR, passages, budget, "promptMaxChars")


def _passage(lesson: Lesson, budget: int) -> Passage:
    """Indented under its bullet, so that no line of it can pass for a heading of ours."""
    text, title = "- " + indent(lesson.text, "  ").lstrip(), one_line(lesson.text.partition("\n")[0], _TITLE_CHARS)
    if len(text) > budget and lesson.kind == "procedure":  # half of the steps would mislead
        text = f"- {title} (The steps are in the skill {lesson.skill}.)"
    return Passage(key_of(lesson), text, title, url=lesson.url if lesson.pk else "", counted=bool(lesson.pk))
