"""What is wrong in a library. It suggests, and never acts."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.phrases import phrase
from memoryhub.plugins import Finding
from memoryhub.skills.bodies import NEAR_COPY, topic_terms
from memoryhub.skills.library import mirror
from memoryhub.skills.library.sharing import obstacle
from memoryhub.skills.library.shelves import FILE_NAME, Scope, Skill, gather
from memoryhub.skills.library.usage import Use
from memoryhub.workspaces.models import Workspace

UNUSED_DAYS = 30


class Trouble(models.TextChoices):
    NOT_LOADABLE = "not_loadable", _("Not loadable")
    OVERLAPPING = "overlapping", _("Overlapping")
    UNUSED = "unused", _("Unused")


@dataclass(frozen=True)
class Concern:
    skill: Skill
    trouble: Trouble
    cause: str
    other: Skill | None = None

    @property
    def can_merge(self) -> bool:
        other = self.other
        return bool(other and other.owned and self.skill.owned and other.shelf.key == self.skill.shelf.key)


def concerns(uses: dict[Skill, Use]) -> list[Concern]:
    skills = list(uses)
    found = [Concern(skill, Trouble.NOT_LOADABLE, cause) for skill in skills for cause in load_problems(skill)]
    unused = phrase(
        "No agent has loaded it for %(days)s days. Sharpen its description, or archive it.", days=UNUSED_DAYS
    )
    return [
        *found,
        *_shadowed(skills),
        *_overlapping([skill for skill in skills if not skill.error]),
        *(Concern(skill, Trouble.UNUSED, unused) for skill, use in uses.items() if is_unused(skill, use)),
    ]


def check() -> list[Finding]:
    skills, problems = gather(Workspace.objects.all(), with_user=False)
    problems += [
        f"{skill.shelf.workspace.slug}/{skill.name}: {cause}" for skill in skills if (cause := obstacle(skill))
    ]
    return [Finding(False, problem) for problem in problems] or [Finding(True, phrase("The skills can be read."))]


def load_problems(skill: Skill) -> list[str]:
    if skill.error:
        return [skill.error]
    problems = skill.document.host_problems()
    if not skill.flat and skill.file.path.name != FILE_NAME:
        problems.append(phrase("Its file must be named SKILL.md, in capitals."))
    if skill.owned and not skill.shelf.archived and mirror.differing_copy(skill):
        problems.append(phrase("Claude Code loads another text, from %(path)s.", path=mirror.copy_of(skill)))
    return problems


def is_unused(skill: Skill, use: Use) -> bool:
    """A skill that is newer than the period has not had its chance yet."""
    moments = [moment for moment in (use.last, skill.modified) if moment]
    return all(moment < timezone.now() - timedelta(days=UNUSED_DAYS) for moment in moments)


def _shadowed(skills: Sequence[Skill]) -> list[Concern]:
    first: dict[tuple[int, str], Skill] = {}
    found = []
    for skill in sorted(skills, key=lambda skill: skill.shelf.scope != Scope.DSH):  # as dsh searches them
        if skill.document.name and skill.shelf.scope != Scope.USER:
            winner = first.setdefault((skill.shelf.workspace.pk, skill.document.name), skill)
            if winner is not skill:
                cause = phrase("%(path)s has the same name, and is loaded in its place.", path=winner.file.path)
                found.append(Concern(skill, Trouble.NOT_LOADABLE, cause))
    return found


def _overlapping(skills: Sequence[Skill]) -> list[Concern]:
    """Each skill's closest match among the earlier ones that the same agent would see."""
    terms = [topic_terms(skill.document.body) for skill in skills]
    sizes = np.array(list(map(len, terms)))
    homes = np.array([0 if skill.shelf.scope == Scope.USER else skill.shelf.workspace.pk for skill in skills])
    holders: dict[str, array[int]] = defaultdict(lambda: array("i"))
    found = []
    for index, (skill, own) in enumerate(zip(skills, terms, strict=True)):
        if index and own:
            shared = np.bincount(np.concatenate([holders[term] for term in own]), minlength=index)
            meet = np.isin(homes[:index], (0, homes[index])) | (homes[index] == 0)  # a user's skills are everywhere
            scores = meet * 2 * shared / (len(own) + sizes[:index])
            if (score := float(scores.max())) >= NEAR_COPY:
                other, share = skills[np.flatnonzero(scores == score)[-1]], round(score * 100)
                cause = phrase("It shares %(share)s%% of its wording with %(name)s.", share=share, name=other.name)
                found.append(Concern(skill, Trouble.OVERLAPPING, cause, other))
        for term in own:
            holders[term].append(index)
    return found
