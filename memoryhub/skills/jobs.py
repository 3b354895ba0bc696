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
from memoryhub.workspaces import checkouts
from memoryhub.workspaces.models import Workspace


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    record_loads(workspace, turns)
    keeping.after_turns(workspace, turns)
    retelling.after_turns(workspace, turns)
    if workspace.is_linked:
        stale.note_present(workspace.lessons.filter(state=LessonState.APPROVED).select_related("upkeep"))
    has_copies = any(turn.session.host == mirror.CLAUDE_CODE for turn in turns) or checkouts.on_this_machine(workspace)
    if workspace.is_linked and has_copies:  # a skill may have been edited by hand
        queue.enqueue(mirror.mirror_workspace, workspace.pk, workspace=workspace)
    schedule_reviews(workspace, turns)
