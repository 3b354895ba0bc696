"""A review without a model: rules in the user's own words, and the dropping or restoring of those we have."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.skills.learning.cues.finder import Reversal, Rule, find_reversals, find_rules, is_chinese
from memoryhub.skills.learning.openings import withdraw_quotes, without_openings
from memoryhub.skills.lessons.filing import Filer, Finding, filing
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.schema import DistillSettings
from memoryhub.text.likeness import compare, denies, words_of
from memoryhub.workspaces.models import Workspace

_ON_THE_SUBJECT = 0.6  # the share of a subject's words that a lesson must have

_Found = tuple[Turn, list[Reversal], list[Rule]]


def review(workspace: Workspace, settings: DistillSettings, turns: Sequence[Turn]) -> dict[int, str]:
    """What came of it, for each session."""
    sessions = [turn.session_id for turn in turns]
    if settings.provider_name == "spawn":
        return dict.fromkeys(sessions, phrase("Not reviewed, because model calls were declined at import."))
    outcomes = dict.fromkeys(sessions, phrase("No lasting rule was stated."))
    stating = [turn for turn in turns if any(find_rules(each) or find_reversals(each) for each in turn.user_messages)]
    typed, openings = without_openings(workspace, stating)
    found: dict[int, list[_Found]] = defaultdict(list)
    for turn in stating:
        found[turn.session_id] += [(turn, find_reversals(each), find_rules(each)) for each in typed[turn.pk]]
    for session, findings in found.items():
        with filing(workspace) as filer:
            withdraw_quotes(filer, openings)
            # What was forgotten since the turns were read must not come back.
            stored = dict(
                Turn.objects.filter(pk__in=[each[0].pk for each in findings]).values_list("pk", "user_messages")
            )
            for turn, reversals, rules in findings:
                if stored.get(turn.pk) == turn.user_messages:
                    _file(filer, turn, reversals, rules)
        outcomes[session] = filer.outcome or outcomes[session]
    return outcomes


def _file(filer: Filer, turn: Turn, reversals: list[Reversal], rules: list[Rule]) -> None:
    spent = set()
    for reversal in reversals:
        finding = Finding("", [turn], quote=reversal.text)
        if reversal.forgets:
            _forget(filer, reversal.subject, finding)
        if reversal.forgets or _go_back(filer, reversal.subject, finding):
            spent.add(reversal.text)
    for rule in rules:
        if rule.sentence not in spent:
            filer.add(Finding(rule.text, [turn], quote=rule.sentence, maybe=not rule.sure))


def _forget(filer: Filer, subject: str, finding: Finding) -> None:
    lesson = max(reversed(_current(filer)), key=lambda each: _share(subject, each), default=None)
    if lesson and _share(subject, lesson) >= _ON_THE_SUBJECT:
        filer.retire(lesson, finding)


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
    live = (each for each in filer.lessons if each.state in (LessonState.APPROVED, LessonState.PENDING))
    return sorted((each for each in live if not each.retires), key=lambda each: each.pk)


def _share(subject: str, lesson: Lesson) -> float:
    wanted = words_of(subject)
    return len(wanted & words_of(lesson.text)) / max(len(wanted), 1)
