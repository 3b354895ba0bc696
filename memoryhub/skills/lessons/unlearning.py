"""What goes with a session that is forgotten: the lessons that no other session said and no person wrote."""

from contextlib import suppress

from django.db.models import Q

from memoryhub.errors import Invalid
from memoryhub.phrases import phrase, thaw
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.document import Document
from memoryhub.skills.lessons import deciding, items
from memoryhub.skills.models import Lesson, LessonState, Telling
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.statements import headings
from memoryhub.store.erasing import rows
from memoryhub.store.erasing.request import Forgetting
from memoryhub.workspaces.models import Workspace


class Unlearning:
    """Whoever uses it holds the workspace's lessons."""

    def __init__(self, forgetting: Forgetting, workspace: Workspace) -> None:
        self.forgetting, self.workspace = forgetting, workspace
        keys = [session.key for session in forgetting.sessions if session.workspace_id == workspace.pk]
        self.tellings = Telling.objects.filter(workspace=workspace, session__in=keys)
        self.touched = list(Lesson.objects.filter(sources__in=self.tellings).distinct())
        others = Telling.objects.filter(lesson__in=self.touched).exclude(pk__in=self.tellings)
        backed = set(others.values_list("lesson", flat=True))
        theirs = [lesson for lesson in self.touched if lesson.proposed and lesson.pk not in backed]
        self.gone = [*theirs, *Lesson.objects.filter(retires=True, replaces__in=theirs)]
        nearby = Lesson.objects.filter(Q(workspace=workspace) | Q(user__in={each.user_id for each in theirs} - {None}))
        self.kept = list(nearby.exclude(pk__in=[lesson.pk for lesson in self.gone]))
        self.texts = {text for lesson in theirs if not lesson.retires for text in (lesson.text, lesson.proposed)}
        self.texts -= {lesson.text for lesson in self.kept}

        self.proposals = Proposal.objects.filter(plugin=DistillSettings.name, workspace=workspace)
        cited = self.proposals.filter(Q(turns__session__in=forgetting.sessions) | Q(lessons__in=theirs)).distinct()
        self.dropped = [
            proposal
            for proposal in cited
            if not proposal.turns.exclude(session__in=forgetting.sessions).exists()
            and not proposal.lessons.filter(pk__in=[lesson.pk for lesson in self.kept]).exists()
        ]
        # Only a model's headings and descriptions come from the conversation.
        worded = [(Document.parse(p.content), Document.parse(p.base)) for p in self.dropped if p.made_by]
        self.titles = {line for new, old in worded for line in headings(new.body) - headings(old.body)}
        self.descriptions = {new.description for new, old in worded if new.description != old.description}
        self.descriptions &= {lesson.wording.get("description") for lesson in theirs}

    def strip(self, text: str) -> str:
        """A skill's text without them. Empty if no item is left."""
        with suppress(Invalid):
            left = text
            while item := next((item for item in items.read(left) if item.text in self.texts), None):
                left = items.removed(left, item)
            if left != text and not items.read(left):
                return ""
            old = Document.parse(left)
            is_worded = old.description in self.descriptions
            if is_worded or (left != text and self.titles & headings(old.body)):
                new = old.with_body("\n".join(line for line in old.body.splitlines() if line not in self.titles))
                return (new.without_wording() if is_worded else new).text(portable=old.is_portable)
            return left
        return text

    def erase_rows(self) -> None:
        forgetting, gone = self.forgetting, [lesson.pk for lesson in self.gone]
        if not forgetting.dry_run:
            pushed_out = Lesson.objects.filter(outdated_by__in=gone, state=LessonState.RETIRED, approved_at=None)
            self.touched += list(pushed_out)
            pushed_out.update(state=LessonState.PENDING)
        rows.delete(forgetting, phrase("sources of lessons"), self.tellings)
        rows.delete(forgetting, phrase("lessons"), Lesson.objects.filter(pk__in=gone))
        dropped = [proposal.pk for proposal in self.dropped]
        rows.delete(forgetting, phrase("proposals"), self.proposals.filter(pk__in=dropped))
        for lesson in self.kept:
            self._strip_lesson(lesson)
        for proposal in list(self.proposals.exclude(pk__in=dropped)):
            self._strip_proposal(proposal)
        if not forgetting.dry_run:
            deciding.rebuild(self.workspace, {(lesson.scope, lesson.skill) for lesson in self.touched})

    def _strip_lesson(self, lesson: Lesson) -> None:
        changes: dict[str, object] = {}
        if (warnings := self._unquoted(lesson.stored_warnings)) != lesson.stored_warnings:
            doubts = self._unquoted(lesson.evidence.get("doubts", []))
            changes |= {"stored_warnings": warnings, "evidence": lesson.evidence | {"doubts": doubts}}
        if lesson.wording.get("description") in self.descriptions:
            changes["wording"] = {}
        if lesson.heading and lesson.heading in {title.lstrip("# ") for title in self.titles}:
            changes["heading"] = ""
        if changes:
            self.forgetting.note(phrase("lessons"), rows.key_of(Lesson, lesson.pk))
            if not self.forgetting.dry_run:
                Lesson.objects.filter(pk=lesson.pk).update(**changes)

    def _strip_proposal(self, proposal: Proposal) -> None:
        absorbs, draft = proposal.data.get("absorbs", {}), proposal.data.get("draft", "")
        before = (proposal.content, proposal.base, proposal.unedited, absorbs.get("text", ""), draft)
        after, warnings = tuple(map(self.strip, before)), self._unquoted(proposal.stored_warnings)
        theirs = list(proposal.turns.filter(session__in=self.forgetting.sessions))
        if not theirs and (after, warnings) == (before, proposal.stored_warnings):
            return
        self.forgetting.note(phrase("proposals"), rows.key_of(Proposal, proposal.pk))
        if self.forgetting.dry_run:
            return
        proposal.content, proposal.base, proposal.unedited, absorbs["text"], draft = after
        if not proposal.content and (proposal.state != State.PENDING or not proposal.lessons.exists()):
            proposal.delete()
            return
        proposal.data.pop("draft", "")
        proposal.data |= {"draft": draft} if draft else {}
        proposal.action = proposal.action if proposal.base else Action.CREATE
        proposal.summary, proposal.stored_warnings = Document.parse(proposal.content).description, warnings
        proposal.turns.remove(*theirs)
        proposal.support = proposal.turns.values("session").distinct().count()
        proposal.save()

    def _unquoted(self, warnings: list[object]) -> list[object]:
        return [warning for warning in warnings if not any(text in thaw(warning) for text in self.texts)]
