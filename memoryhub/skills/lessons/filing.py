"""From a reviewer's findings to lessons: nothing twice, nothing rejected, and the later of two that contradict."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import count

from django.utils import timezone

from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Invalid
from memoryhub.journal.models import Session, Turn
from memoryhub.phrases import phrase
from memoryhub.review import decisions
from memoryhub.review.models import Action
from memoryhub.skills.document import NAME_CHARS, Document, check_name
from memoryhub.skills.evidence.commands import Status
from memoryhub.skills.evidence.journal import exchanges_of
from memoryhub.skills.evidence.support import AnalysedTurn, rests_on_failures, support_for
from memoryhub.skills.lessons import checks, deciding, files, instructions, items, proposals, reading, tellings
from memoryhub.skills.lessons.kinds import kind_of
from memoryhub.skills.lessons.tellings import Finding
from memoryhub.skills.library.shelves import Scope, Shelf, Skill, gather
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.sticking.echoes import without_sigh
from memoryhub.text.cleaning import one_line, storable
from memoryhub.text.likeness import denies, has_more_than, overlap, same
from memoryhub.workspaces.models import Workspace

FULL_CHARS = 12_000  # a skill that is this long gets a sequel
_UNBACKED_TURNS = 10
_REWORDED = 0.6
_PRECEDENCE = (LessonState.APPROVED, LessonState.PENDING, LessonState.MAYBE, LessonState.REJECTED, LessonState.RETIRED)


@contextmanager
def filing(workspace: Workspace, made_by: str = "") -> Iterator["Filer"]:
    """Sessions are reviewed side by side but filed one at a time, so that a shared rule makes one lesson."""
    with files.holding(workspace):
        reading.sync(workspace)
        filer = Filer(workspace, made_by)
        try:
            yield filer
        finally:
            filer.propose()


class Filer:
    """Made by `filing`. Each way to file returns the lesson that came of it, if any."""

    def __init__(self, workspace: Workspace, made_by: str) -> None:
        self.workspace, self.made_by = workspace, made_by
        self.settings = store.load(DistillSettings, workspace)
        self.shelf = Shelf(workspace, Scope(self.settings.target_root), self.settings)
        self.lessons = list(workspace.lessons.filter(user=None).counted())
        self._redact = redactor_for(workspace)
        self._touched: dict[tuple[str, str], str] = {}  # by scope and skill: a model's draft of it, if any
        self._proposed: list[str] = []
        self._skipped = ""
        self._analyses: dict[tuple[int, ...], tuple[list[AnalysedTurn], list[str]]] = {}

    @cached_property
    def skills(self) -> list[Skill]:
        return gather([self.workspace], with_user=False)[0]

    @cached_property
    def instructions(self) -> list[instructions.Instruction]:
        return instructions.read(self.workspace)

    @cached_property
    def _archived(self) -> set[str]:
        """What a person has put away is not proposed again."""
        skills = gather([self.workspace], with_user=False, archived=True)[0]
        return {text for skill in skills if not skill.error for text in items.texts(skill.file.text)}

    @property
    def outcome(self) -> str:
        if self._proposed:
            return phrase("Proposed: %(names)s.", names=", ".join(dict.fromkeys(self._proposed)))
        return self._skipped

    def find(self, id: int) -> Lesson | None:
        return next((lesson for lesson in self.lessons if lesson.pk == id), None)

    def skill(self, name: str) -> Skill | None:
        named = [skill for skill in self.skills if name in skill.names]
        return min(named, key=lambda skill: (skill.shelf.folder != self.shelf.folder, skill.name != name), default=None)

    def can_update(self, skill: Skill) -> bool:
        return self.settings.allow_update and skill.owned and skill.shelf.folder == self.shelf.folder

    def text_of(self, name: str) -> str:
        """A skill as its pending lessons would make it."""
        return files.with_all(files.text_of(self.shelf, name), proposals.pending_in(self.shelf, name), self.shelf)

    def add(self, finding: Finding) -> Lesson | None:
        return self._file(finding, None)

    def revise(self, lesson: Lesson, finding: Finding) -> Lesson | None:
        return self._file(finding, self.find(lesson.pk))

    def retire(self, lesson: Lesson, finding: Finding) -> Lesson | None:
        """Ask for an approved lesson to be taken out. One that still waits just leaves the inbox."""
        if (old := self.find(lesson.pk)) is None or old.retires or tellings.was_said_after(old, finding):
            return None
        if old.is_open:
            old.state, old.decided_at = LessonState.RETIRED, timezone.now()
            self._save(old)
            self._skipped = phrase("A lesson that was waiting has been withdrawn.")
            return old
        if old.state != LessonState.APPROVED or not self._may_change(old):
            return None
        for twin in (each for each in self.lessons if each.retires and each.replaces_id == old.pk):
            if twin.is_open or tellings.has_heard(twin, finding):
                return self.said_again(twin, finding)
        new = self._new(replace(finding, text=old.text, maybe=False), old)
        new.retires = True
        return self._offer(new, finding)

    def said_again(self, lesson: Lesson, finding: Finding) -> Lesson:
        lesson = self.find(lesson.pk) or lesson
        self._skipped = self._skipped or phrase("Its rules are in the library already, or were rejected before.")
        if not lesson.is_open:
            tellings.record(lesson, finding, self.workspace, self._redact)
            for rival in [each for each in self.lessons if each.is_open and each.replaces_id == lesson.pk]:
                if lesson.state == LessonState.APPROVED and not finding.maybe and tellings.is_later(finding, rival):
                    rival.state, rival.decided_at = LessonState.RETIRED, timezone.now()  # the user went back
                    self._save(rival)
            return lesson
        sessions = {*lesson.sources.values_list("session", flat=True), *finding.sessions}
        if not finding.maybe or len(sessions) > 1:
            lesson.state = LessonState.PENDING
        return self._offer(lesson, finding)

    def draft(self, action: str, draft: Document, turns: Sequence[Turn], shown: str | None = None) -> None:
        """File a whole skill item by item. An update also retires or replaces what it leaves out of `shown`."""
        skill = self.skill(draft.name)
        name = skill.name if skill else draft.name
        current = self.text_of(name)
        if refusal := self._refusal(action, name, skill, bool(current)):
            self._skipped = refusal
            return
        text = self._redact(storable(draft.text(portable=False)))
        before = items.texts(self._redact(current if shown is None else shown))
        left_out = set(before) - set(items.texts(text)) if action == Action.UPDATE else set()
        dropped = [each for each in self.live() if each.skill == name and each.text in left_out]
        wording = {"title": items.title_of(text), "whenToUse": self._redact(draft.when_to_use)}
        for item in items.read(text):
            if item.text in before and action == Action.UPDATE:
                continue
            backing = support_for(item.text, self._analysed(turns)[0]).turns
            cited = [turn for turn in turns if turn.pk in backing] or turns[-_UNBACKED_TURNS:]
            finding = Finding(item.text, cited, skill=name, heading=item.heading, description=draft.description)
            old = next((each for each in dropped if revises(item.text, each.text)), None)
            dropped = [each for each in dropped if each is not old]
            if old and old.state == LessonState.APPROVED and not same(item.text, old.text):
                finding = replace(finding, warnings=[_drops(old)])
            self._file(finding, old, wording)
        for old in dropped:
            self.retire(old, Finding("", turns[-_UNBACKED_TURNS:], warnings=[_drops(old)]))
        if action == Action.UPDATE or not current:
            self._touched[self.shelf.scope, name] = text
        self._skipped = self._skipped or phrase("%(name)s says this already.", name=name)

    def describe(self, name: str, description: str) -> None:
        """Say anew when to load a skill, in the lessons that may start it or as a change to its file."""
        description, skill = self._redact(storable(description)), self.skill(name)
        for lesson in [each for each in self.lessons if each.skill == name and each.is_open]:
            lesson.wording["description"] = description
            self._save(lesson)
        if skill and self.can_update(skill) and one_line(description) != skill.document.description:
            draft = Document.new(skill.name, description, "", skill.document.when_to_use)
            self._touched[self.shelf.scope, skill.name] = draft.text(portable=False)

    def propose(self) -> None:
        """Rebuild the proposals of the skills that were touched and, if so set, apply what has no warning."""
        for (scope, name), draft in self._touched.items():
            proposal = proposals.rebuild(Shelf(self.workspace, Scope(scope), self.settings), name, draft=draft)
            if proposal and draft:
                self._proposed.append(name)
            if not (proposal and self.settings.auto_apply):
                continue
            waiting = list(proposal.lessons.order_by("pk"))
            clean = [lesson for lesson in waiting if not lesson.held and not lesson.stored_warnings]
            with suppress(Conflict, Invalid):  # it stays in the inbox, where approving it says why
                if clean == waiting and not proposal.stored_warnings and not proposal.data.get("undone"):
                    decisions.approve(proposal, None)
                elif "draft" not in proposal.data:
                    for lesson in clean:
                        deciding.approve(lesson, None)

    def _file(self, finding: Finding, old: Lesson | None, wording: dict[str, str] | None = None) -> Lesson | None:
        if not (text := items.normal(self._redact(storable(finding.text))[: deciding.LESSON_CHARS])):
            return None
        old = old if old in self.live() else None
        twins = [each for each in self._known(finding) if _says(each, text) and (each is not old or each.text == text)]
        for twin in sorted(twins, key=lambda each: _PRECEDENCE.index(LessonState(each.state))):
            if twin in self.live() and checks.contradicts(text, twin.text) and not tellings.has_heard(twin, finding):
                continue  # it was edited into the opposite, and the user now goes back
            if twin.state != LessonState.RETIRED or tellings.has_heard(twin, finding) or twin.text in self._archived:
                return self.said_again(twin, finding)
        if not old and (written := instructions.stating(self.instructions, text)):
            self._skipped = phrase("%(name)s says this already.", name=written.file)
            return None
        if not old and (old := self.rival_of(text)):
            finding = replace(finding, warnings=[*finding.warnings, *losses(old, text)])
        if old and not self._may_change(old):
            return None
        lesson = self._new(replace(finding, text=text), old)
        lesson.wording |= wording or {}
        if old and tellings.was_said_after(old, finding):  # histories do not arrive in order
            lesson.state, lesson.replaces, lesson.decided_at = LessonState.RETIRED, None, timezone.now()
            lesson.outdated_by = old
            self._offer(lesson, finding)
            if old.is_open and not old.replaces_id:
                old.replaces = lesson
                self._save(old)
            return lesson
        return self._offer(lesson, finding)

    def rival_of(self, text: str) -> Lesson | None:
        rivals = (each for each in self.live() if checks.contradicts(text, each.text))
        return min(rivals, key=lambda each: _PRECEDENCE.index(LessonState(each.state)), default=None)

    def skill_for(self, text: str, wanted: str = "") -> str:
        """`wanted` or the skill for this kind of rule, or a sequel if that one is full or not ours to change."""
        try:
            first = check_name(wanted)
        except Invalid:
            first = kind_of(text).name
        for name in (first if number == 1 else f"{first[: NAME_CHARS - 4]}-{number}" for number in count(1)):
            skill = self.skill(name)
            waiting = sum(len(each.text) for each in self.lessons if each.skill == name and each.is_open)
            has_room = bool(wanted) or waiting + len(skill.file.text if skill else "") < FULL_CHARS
            if has_room and (skill is None or self.can_update(skill)):
                break
        return skill.name if skill else name

    def _new(self, finding: Finding, old: Lesson | None) -> Lesson:
        # If a lesson that waits replaces one in force, the next to come takes over from both.
        replaced = (old and old.is_open and self.find(old.replaces_id or 0)) or old
        if replaced and replaced.state != LessonState.APPROVED:
            replaced = old
        # One that is in no file yet can go where its reviser would have put it.
        stays = old if old and not (finding.skill and replaced and replaced.is_open) else None
        return Lesson(
            workspace=self.workspace,
            state=LessonState.MAYBE if finding.maybe else LessonState.PENDING,
            text=finding.text,
            proposed=finding.text,
            scope=old.scope if old else self.shelf.scope.value,
            skill=stays.skill if stays else self.skill_for(finding.text, finding.skill),
            heading=stays.heading if stays else one_line(self._redact(finding.heading), 100).lstrip("# "),
            wording={"description": self._redact(finding.description)} if finding.description else {},
            replaces=replaced,
            made_by=self.made_by,
            held=finding.held,
            evidence={"revises": old.pk} if old else {},
        )

    def _offer(self, lesson: Lesson, finding: Finding) -> Lesson:
        if not lesson.retires:
            checks.weigh(lesson, *self._analysed(finding.turns))
            self._hold_if_unproven(lesson, finding)
        checks.doubt(lesson, finding.warnings)
        checks.warn(lesson, self.lessons, self.instructions)
        if finding.guard and not lesson.suggested_guard:
            lesson.suggested_guard = {key: self._redact(value) for key, value in finding.guard.items() if value}
        with write_transaction():
            self._save(lesson)
            tellings.record(lesson, finding, self.workspace, self._redact)
            if lesson.state == LessonState.PENDING:
                self._proposed.append(lesson.skill)
                self._push_out(lesson)
        return lesson

    def _hold_if_unproven(self, lesson: Lesson, finding: Finding) -> None:
        """An outage must not become a rule by itself."""
        worked = [command["status"] == Status.WORKED for command in lesson.evidence["commands"]]
        is_shown = any(worked) and not denies(lesson.text)
        if self.made_by and not is_shown and rests_on_failures(lesson.text, self._analysed(finding.turns)[0]):
            lesson.held = True
            if self.settings.auto_apply and all(worked):  # any other command has its own warning
                checks.doubt(lesson, [phrase("This may rest on failed calls alone, so it waits for your approval.")])

    def _push_out(self, lesson: Lesson) -> None:
        """Of two that wait and contradict each other, only the later is left to approve."""
        for old in self.live():
            rivals = old.pk == lesson.evidence.get("revises") or (
                old.replaces_id and old.replaces_id == lesson.replaces_id
            )
            if old is not lesson and old.is_open and rivals:
                deciding.outdate(old, lesson)
                self._save(old)

    def _save(self, lesson: Lesson) -> None:
        is_new = lesson.pk is None
        lesson.save()
        self.lessons += [lesson] if is_new else []
        if lesson.state != LessonState.MAYBE:
            self._touched.setdefault((lesson.scope, lesson.skill), "")

    def live(self) -> list[Lesson]:
        return [each for each in self.lessons if (each.is_open or each.state == "approved") and not each.retires]

    def _known(self, finding: Finding) -> list[Lesson]:
        """The workspace's lessons, and those that whoever said this keeps for all projects."""
        users = Session.objects.filter(workspace=self.workspace, key__in=finding.sessions).values("user")
        personal = Lesson.objects.filter(user__in=users, state=LessonState.APPROVED)
        return [lesson for lesson in (*self.lessons, *personal) if not lesson.retires]

    def _may_change(self, old: Lesson) -> bool:
        if not (allowed := self.settings.allow_update or old.is_open):
            self._skipped = phrase("Skipped a change to %(name)s, because updates are switched off.", name=old.skill)
        return allowed

    def _refusal(self, action: str, name: str, skill: Skill | None, exists: bool) -> str:
        if not self.settings.allow_update and (skill or action == Action.UPDATE):
            return phrase("Skipped a change to %(name)s, because updates are switched off.", name=name)
        if skill and not self.can_update(skill):
            return phrase("Skipped a change to %(name)s, which distillation does not own.", name=name)
        if action == Action.UPDATE and not exists:
            return phrase("Skipped an update to %(name)s, which does not exist.", name=name)
        return ""

    def _analysed(self, turns: Sequence[Turn]) -> tuple[list[AnalysedTurn], list[str]]:
        """The turns, and the commands that ran in them."""
        if (key := tuple(turn.pk for turn in turns)) not in self._analyses:
            exchanges = exchanges_of(turns, with_output=bool(self.made_by))
            ran = [call.command.strip() for exchange in exchanges for call in exchange.calls]
            self._analyses[key] = list(map(AnalysedTurn, exchanges)), ran
        return self._analyses[key]


def revises(new: str, old: str) -> bool:
    """Whether an item that stands in a text where `old` no longer does has taken its place."""
    return same(new, old) or checks.contradicts(new, old) or overlap(new, old) >= _REWORDED


def losses(old: Lesson, instead: str) -> list[str]:
    """A warning, if more would go with `old` than the user spoke of."""
    lost = phrase("It takes away all of this rule, which says more: %(rule)s", rule=old.text)
    return [lost] if has_more_than(old.text, instead) else []


def _says(lesson: Lesson, text: str) -> bool:
    wordings = {lesson.text, lesson.proposed} - {""}
    return any(same(each, text) or same(without_sigh(each), without_sigh(text)) for each in wordings)


def _drops(lesson: Lesson) -> str:
    return phrase("The update would drop this rule: %(rule)s", rule=lesson.text)
