from django.utils.translation import gettext_lazy as _

from memoryhub.memory import forgetting, jobs, tools
from memoryhub.memory.entries import proposals
from memoryhub.memory.entries.imported import propose_notes
from memoryhub.memory.recall import cases, context
from memoryhub.memory.schema import MemorySettings
from memoryhub.memory.views import fragments, recall
from memoryhub.plugins import Plugin, Review

plugin = Plugin(
    title=_("Memory"),
    summary=_("Keeps decisions and pitfalls in Markdown files, and hands back what a prompt needs within a budget."),
    settings=MemorySettings,
    after_turns=jobs.after_turns,
    estimate_calls=jobs.estimate_calls,
    propose_notes=propose_notes,
    folders=forgetting.folders,
    rows=forgetting.ROWS,
    forget=forgetting.forget,
    started=jobs.started,
    check=fragments.check,
    context=[context.context],
    context_limit=context.limit,
    withdrawn=context.withdrawn,
    explain=recall.explain,
    tools=tools.TOOLS,
    review=Review(
        apply=proposals.apply, undo=proposals.undo, edited=proposals.edited, details=fragments.proposal_details
    ),
    search=fragments.search,
    learned=fragments.learned,
    session_panel=fragments.session_panel,
    turn_notes=fragments.turn_notes,
    would_break=cases.would_break,
)
