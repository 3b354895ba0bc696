from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Turn
from memoryhub.knowledge import forgetting, notice, tools
from memoryhub.knowledge.capture import capturing
from memoryhub.knowledge.excerpts import offering
from memoryhub.knowledge.fixes import learning, recalling, recurring
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.views import fragments
from memoryhub.plugins import Plugin
from memoryhub.workspaces.models import Workspace


def _after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    learning.after_turns(workspace, turns)
    capturing.after_turns(workspace, turns)


plugin = Plugin(
    title=_("Knowledge"),
    summary=_("Each worthwhile turn becomes a Markdown document that later conversations can search."),
    settings=KnowledgeSettings,
    after_turns=_after_turns,
    estimate_calls=capturing.estimate_calls,
    folders=forgetting.folders,
    rows=forgetting.ROWS,
    forget=forgetting.forget,
    forgotten=forgetting.forgotten,
    check=fragments.check,
    context=[notice.context, recalling.context, offering.context],
    tools=tools.TOOLS,
    search=fragments.search,
    learned=fragments.learned,
    recurring=recurring.in_overview,
    session_panel=fragments.session_panel,
    turn_notes=fragments.turn_notes,
    panel_extra=fragments.panel_extra,
    would_break=fragments.would_break,
)
