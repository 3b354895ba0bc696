"""The lessons as the model sees them, and its reply as changes to them."""

from collections.abc import Sequence
from datetime import datetime
from functools import reduce

from memoryhub.journal.models import Turn
from memoryhub.skills.learning.model.prompt import Known, Library
from memoryhub.skills.learning.model.reply import Change, Reply
from memoryhub.skills.lessons import items
from memoryhub.skills.lessons.filing import Filer
from memoryhub.skills.lessons.tellings import Finding
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.text.cleaning import one_line
from memoryhub.text.likeness import content_terms
from memoryhub.text.sentences import own_lines, split_sentences

_SHOWN_CHARS = 200  # of a description, an instruction, or a rejection's reason


def library_of(filer: Filer) -> Library:
    """A lesson that waits stands in for the one that it would replace."""
    pending = [each for each in filer.lessons if each.state == LessonState.PENDING]
    going = {each.replaces_id for each in pending}
    approved = [each for each in filer.lessons if each.state == LessonState.APPROVED and each.pk not in going]
    current = [each for each in [*approved, *pending] if not each.retires]
    descriptions = {each.skill: each.wording.get("description", "") for each in current if each.wording}
    descriptions |= {skill.name: skill.document.description for skill in filer.skills if skill.owned}
    rejected = [each for each in filer.lessons if each.state == LessonState.REJECTED and not each.retires]
    return Library(
        [Known(each.pk, each.skill, each.heading, each.text, each.is_open and not each.made_by) for each in current],
        {name: one_line(text, _SHOWN_CHARS) for name, text in descriptions.items()},
        [(each.file, one_line(each.text, _SHOWN_CHARS)) for each in filer.instructions],
        [{"text": each.text, "reason": one_line(each.reason, _SHOWN_CHARS)} for each in reversed(rejected)],
    )


def file_reply(filer: Filer, reply: Reply, turns: list[Turn], shown: Library, asked_at: datetime) -> list[Turn]:
    """Returns the turns that it cites."""
    if reply.draft:
        # An agent may answer late, and cannot have meant to drop a lesson that came after the question.
        older = {lesson.pk for lesson in filer.lessons if lesson.created_at <= asked_at}
        seen = [each.text for each in shown.lessons if each.skill == reply.draft.name and each.id in older]
        filer.draft(reply.action, reply.draft, turns, shown=reduce(items.added, seen, "# Shown\n"))
        return turns
    cited = []
    for change in reply.changes:
        own = [turns[number - 1] for number in sorted(set(change.turns))]
        _file(filer, change, own, shown.descriptions | reply.descriptions)
        cited += own
    for name, description in reply.descriptions.items():
        if description and description != shown.descriptions.get(name):
            filer.describe(name, description)
    return cited


def _file(filer: Filer, change: Change, turns: list[Turn], descriptions: dict[str, str]) -> None:
    old = None if change.op == "add" else filer.find(change.id or 0)
    if old and (not turns or (change.op == "revise" and old.is_open and not change.reverses)):
        turns = [*_turns_of(old), *turns]  # it is still the lesson that those sessions told
    finding = Finding(
        change.text,
        turns,
        quote=_quote(change.text or (old.text if old else ""), turns),
        skill=change.skill,
        heading=change.heading or (old.heading if old and old.skill == change.skill else ""),
        description=descriptions.get(change.skill or (old.skill if old else ""), ""),
        held=not change.turns and not (old and old.is_open),  # nobody asked for it
        guard=change.guard.model_dump() if change.guard and (change.guard.command or change.guard.path) else None,
    )
    if old is None:
        filer.add(finding)
    else:
        {"again": filer.said_again, "revise": filer.revise, "retire": filer.retire}[change.op](old, finding)


def _turns_of(lesson: Lesson) -> list[Turn]:
    return list(Turn.objects.filter(tellings__lesson=lesson).select_related("session").distinct())


def _quote(text: str, turns: Sequence[Turn]) -> str:
    """The sentence of the user's that comes nearest to it."""
    wanted = content_terms(text)
    sentences = [each for turn in turns for line in own_lines(turn.question) for each in split_sentences(line.text)]
    return max(sentences, key=lambda sentence: len(wanted & content_terms(sentence)), default="")
