"""Noticing at once that an approved lesson is being told again, in words that need not sound like a rule."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import F, Q

from memoryhub.journal.models import Turn
from memoryhub.skills.lessons import tellings
from memoryhub.skills.models import Lesson, LessonState, Telling
from memoryhub.skills.sticking import echoes
from memoryhub.text.likeness import content_terms, same
from memoryhub.workspaces.models import Workspace

_COMPARED = 10  # lessons, with each sentence


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    users = {turn.session.user_id for turn in turns} - {None}
    theirs = Q(workspace=workspace, user=None) | Q(user__in=users)
    rules = Lesson.objects.filter(theirs, state=LessonState.APPROVED).exclude(text__contains="\n").in_bulk()
    wordings = {id: {lesson.text} for id, lesson in rules.items()}
    # A lesson that a person made of their repeated words is still told again in those, however it reads now.
    first = Telling.objects.filter(lesson__in=rules, lesson__proposed="", time__lte=F("lesson__approved_at"))
    for id, quote in first.exclude(quote="").values_list("lesson", "quote"):
        wordings[id].add(quote)
    with_term: dict[str, set[int]] = defaultdict(set)
    for id, texts in wordings.items():
        for term in content_terms("\n".join(texts)):
            with_term[term].add(id)
    for turn in turns if rules else ():
        for sentence, said in echoes.statements_in(turn.question[: echoes.MESSAGE_CHARS]):
            near = Counter(id for term in content_terms(said) for id in with_term[term])
            for id, _shared in near.most_common(_COMPARED):
                is_theirs = rules[id].user_id in (None, turn.session.user_id)
                if is_theirs and any(_says(said, text) for text in wordings[id]):
                    tellings.record_quote(rules[id], turn, sentence)


def _says(sentence: str, rule: str) -> bool:
    # Of "Before a release, run the linter", the second half alone is only a task.
    main = [each for each in echoes.orders_in(rule)[:1] if each.is_standing or 2 * len(each.text) > len(rule)]
    orders = echoes.orders_in(sentence)
    return same(sentence, rule) or any(echoes.restates(order, known) for known in main for order in orders)
