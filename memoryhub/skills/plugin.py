from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from memoryhub.config.store import settings_changed
from memoryhub.jobs import queue
from memoryhub.plugins import Plugin, Review
from memoryhub.review import decisions
from memoryhub.review.models import Proposal
from memoryhub.skills import applying, forgetting, jobs
from memoryhub.skills.guards import hosts
from memoryhub.skills.guards.views import turn_notes
from memoryhub.skills.learning import tool
from memoryhub.skills.learning.jobs import estimate_calls
from memoryhub.skills.learning.notes import propose_notes
from memoryhub.skills.lessons import delivering
from memoryhub.skills.library import health, pulling
from memoryhub.skills.library.mirror import mirror_workspace
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.sticking import overview, remedies
from memoryhub.skills.views import fragments, lessons
from memoryhub.workspaces.models import Workspace

plugin = Plugin(
    title=_("Skills"),
    summary=_("Turns what you teach your agent into SKILL.md files, which you review before any agent loads them."),
    settings=DistillSettings,
    after_turns=jobs.after_turns,
    estimate_calls=estimate_calls,
    propose_notes=propose_notes,
    folders=forgetting.folders,
    rows=forgetting.ROWS,
    forget=forgetting.forget,
    forgotten=forgetting.forgotten,
    check=health.check,
    context=[delivering.context, tool.hint, hosts.context, pulling.context],
    withdrawn=delivering.withdrawn,
    tools=[tool.LESSON_PROPOSE, tool.LESSON_RETRACT],
    review=Review(
        applying.apply, applying.undo, applying.edited, fragments.evidence, lessons.inbox, remedies.count_told_again
    ),
    search=fragments.search,
    learned=fragments.learned,
    lead=overview.lead,
    session_panel=fragments.session_panel,
    turn_notes=turn_notes,
)


@receiver(settings_changed, sender=DistillSettings)
def _copy_for_claude_code(
    workspace: Workspace | None, before: DistillSettings, after: DistillSettings, **_: Any
) -> None:
    if before.claude_skills != after.claude_skills:
        workspaces = [workspace] if workspace else Workspace.objects.all()
        queue.enqueue_all(queue.new_job(mirror_workspace, each.pk, workspace=each) for each in workspaces)


@receiver(decisions.decided)
def _decide_its_lessons(proposal: Proposal, **_: Any) -> None:
    if proposal.plugin == DistillSettings.name:
        applying.decided(proposal)
