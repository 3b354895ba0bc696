"""A review without a model: rules in the user's own words, and the dropping or restoring of those we have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.skills.learning.cues.echoes import Echo, Echoes
from memoryhub.skills.learning.cues.finder import Reversal, Rule, find_reversals, find_rules, is_chinese, is_heart_of
from memoryhub.skills.learning.openings import withdraw_quotes, without_openings
from memoryhub.skills.lessons.filing import Filer, filing, losses
from memoryhub.skills.lessons.tellings import Finding
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.schema import DistillSettings
from memoryhub.text.cleaning import estimate_tokens
from memoryhub.text.likeness import compare, denies, overlap, words_of
from memoryhub.workspaces.models import Workspace

_ON_THE_SUBJECT = 0.6  # the share of a subject's words that a lesson must have
_LONG_TOKENS, _RESENT = 50, 0.9
_CURRENT = (LessonState.APPROVED, LessonState.PENDING)


@dataclass(frozen=True)
class _Said:
    turn: Turn
    reversals: list[Reversal]
    rules: list[Rule]
    echoes: list[Echo]


def review(workspace: Workspace, settings: DistillSettings, turns: Sequence[Turn]) -> dict[int, str]:
    """What came of it, for each session."""
    sessions = [turn.session_id for turn in turns]
    if settings.provider_name == "spawn":
        return dict.fromkeys(sessions, phrase("Not reviewed, because model calls were declined at import."))
    outcomes: dict[int, str] = dict.fromkeys(sessions, phrase("No lasting rule was stated."))
    # Looking for openings reads the whole workspace, so it is done only for the few turns that say something.
    saying = _read(workspace, turns, {turn.pk: turn.user_messages for turn in turns})
    turns = list(dict.fromkeys(said.turn for said in saying))
    typed, openings = without_openings(workspace, turns)
    for session, group in groupby(_read(workspace, turns, typed), lambda said: said.turn.session_id):
        found = list(group)
        with filing(workspace) as filer:
            # What was forgotten since the turns were read must not come back.
            stored = dict(
                Turn.objects.filter(pk__in=[said.turn.pk for said in found]).values_list("pk", "user_messages")
            )
            for said in found:
                if stored.get(said.turn.pk) == said.turn.user_messages:
                    _file(filer, said)
        outcomes[session] = filer.outcome or outcomes[session]
    withdraw_quotes(workspace, openings)
    return outcomes


def _read(workspace: Workspace, turns: Sequence[Turn], typed: dict[int, list[str]]) -> list[_Said]:
    """The messages that bear on a lesson."""
    known = workspace.lessons.filter(state__in=_CURRENT, retires=False).exclude(text__contains="\n")
    echoes = Echoes(known.values_list("text", flat=True))
    found = []
    for turn in turns:
        for message in typed[turn.pk]:
            said = _Said(turn, find_reversals(message), find_rules(message), echoes.within(message))
            echoes.listen_for(rule.text for rule in said.rules if rule.sure)
            if said.reversals or said.rules or said.echoes:
                found.append(said)
    return found


def _file(filer: Filer, said: _Said) -> None:
    spent = set()
    for reversal in said.reversals:
        finding = Finding("", [said.turn], quote=reversal.text)
        if reversal.forgets:
            _forget(filer, reversal.subject, finding)
        if reversal.forgets or _go_back(filer, reversal.subject, finding):
            spent.add(reversal.text)
    for echo in said.echoes:
        lesson = next((each for each in _current(filer) if each.text == echo.rule), None)
        # An outright rule that says more, or says it more widely, is a lesson of its own.
        is_new = any(
            rule.sure and rule.sentence == echo.sentence and not is_heart_of(rule.text, echo.rule)
            for rule in said.rules
        )
        if lesson and not is_new and echo.sentence not in spent:
            filer.said_again(lesson, Finding("", [said.turn], quote=echo.sentence, maybe=True))
            spent.add(echo.sentence)
    for rule in said.rules:
        if rule.sentence not in spent and (rule.sure or not _is_resent(filer, rule, said.turn)):
            filer.add(Finding(rule.text, [said.turn], quote=rule.sentence, maybe=not rule.sure))


def _is_resent(filer: Filer, rule: Rule, turn: Turn) -> bool:
    """A long prompt that is tried again in a new session does not make its guesses any likelier."""
    guesses = [each for each in filer.lessons if each.state == LessonState.MAYBE and each.text == rule.text]
    earlier = Turn.objects.filter(tellings__lesson__in=guesses)
    return estimate_tokens(turn.question) > _LONG_TOKENS and any(
        overlap(each.question, turn.question) >= _RESENT and estimate_tokens(each.question) > _LONG_TOKENS
        for each in earlier
    )


def lesson_about(subject: str, lessons: Sequence[Lesson]) -> Lesson | None:
    """Of those that fit equally, the last."""
    best = max(reversed(lessons), key=lambda each: _share(subject, each), default=None)
    return best if best and _share(subject, best) >= _ON_THE_SUBJECT else None


def _forget(filer: Filer, subject: str, finding: Finding) -> None:
    if lesson := lesson_about(subject, _current(filer)):
        filer.retire(lesson, replace(finding, warnings=losses(lesson, subject)))


def _go_back(filer: Filer, subject: str, finding: Finding) -> bool:
    """The words that the user once chose are better than ours."""
    wanted = f"使用 {subject}。" if is_chinese(finding.quote) else f"Use {subject}."
    for lesson in reversed(_current(filer)):
        overturns = compare(wanted, lesson.text).conflicts
        earlier = [each for each in filer.lessons if each.outdated_by_id == lesson.pk or each.pk == lesson.replaces_id]
        for old in (each for each in earlier if _share(subject, each) >= _ON_THE_SUBJECT):
            if overturns or _share(subject, lesson) < _ON_THE_SUBJECT or (denies(lesson.text) and not denies(old.text)):
                filer.revise(lesson, replace(finding, text=old.text))
                return True
        if overturns:
            filer.revise(lesson, replace(finding, text=wanted))
            return True
    return False


def _current(filer: Filer) -> list[Lesson]:
    live = (each for each in filer.lessons if each.state in _CURRENT)
    return sorted((each for each in live if not each.retires), key=lambda each: each.pk)


def _share(subject: str, lesson: Lesson) -> float:
    wanted = words_of(subject)
    return len(wanted & words_of(lesson.text)) / max(len(wanted), 1)
