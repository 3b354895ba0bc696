"""What distill does after a turn. Importing it declares the jobs."""

from collections.abc import Sequence

from memoryhub.jobs import queue
from memoryhub.journal.models import Turn
from memoryhub.skills.guards import keeping
from memoryhub.skills.learning.jobs import schedule_reviews
from memoryhub.skills.library import mirror
from memoryhub.skills.library.usage import record_loads
from memoryhub.skills.models import LessonState
from memoryhub.skills.sticking import retelling, stale
from memoryhub.workspaces.models import Workspace


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    record_loads(workspace, turns)
    keeping.after_turns(workspace, turns)
    retelling.after_turns(workspace, turns)
    if workspace.is_linked:
        stale.note_present(workspace.lessons.filter(state=LessonState.APPROVED).select_related("upkeep"))
    if workspace.is_linked and any(turn.session.host == mirror.CLAUDE_CODE for turn in turns):
        queue.enqueue(mirror.mirror_workspace, workspace.pk, workspace=workspace)
    schedule_reviews(workspace, turns)
