"""A model's shorter MEMORY.md, checked and then offered for review. Nothing is written here."""

from django.db.models import Q
from django.utils.translation import gettext_noop

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, Refusal, Unavailable
from memoryhub.memory.entries import proposals
from memoryhub.memory.folder import MEMORY, Folder
from memoryhub.memory.formats import cold, entries
from memoryhub.memory.pipelines import activity, asking, condensing, instructions
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal, State
from memoryhub.text.cleaning import estimate_tokens
from memoryhub.workspaces.models import Workspace


def is_wanted(workspace: Workspace, settings: MemorySettings) -> bool:
    """Not while one waits for review, nor for a file whose compaction was turned down."""
    file = Folder(workspace).read(MEMORY)
    earlier = Proposal.objects.filter(workspace=workspace, plugin=settings.name, action=Action.COMPACT)
    settled = earlier.filter(Q(state=State.PENDING) | Q(base_revision=file.revision))
    return len(file.text) > settings.memory_char_threshold and not settled.exists()


def propose(workspace: Workspace, settings: MemorySettings) -> Proposal:
    file, threshold = Folder(workspace).read(MEMORY), settings.memory_char_threshold
    if (route := asking.compact_route(settings)) is None:
        raise Unavailable(asking.no_route())
    if not entries.parse(file.text).current:
        raise Conflict(phrase("MEMORY.md has no entries to compact."))
    old = redactor_for(workspace)(file.text)
    material = shown = condensing.for_model(old)
    if estimate_tokens(shown) > settings.compact_max_tokens * 2:
        raise Conflict(phrase("MEMORY.md is too long for the compaction reply limit. Raise that, or shorten the file."))
    target = int(min(threshold, len(shown)) * cold.TARGET_SHARE)
    for _ in range(2 if settings.compact_retry_feedback else 1):
        told, purpose = instructions.COMPACT.format(target=target), gettext_noop("Memory compaction")
        reply = asking.ask(route, settings, workspace, purpose, told, material, str, whole_file=True)
        result = condensing.check(old, reply, threshold)
        if not result.problems:
            break
        material = f"An earlier attempt was refused. {' '.join(result.problems)}\n\nThe file:\n{shown}"
    else:
        raise Refusal(phrase("The model's compaction was refused. %(cause)s", cause=result.problems[0]))
    if Folder(workspace).read(MEMORY).text[: len(file.text)] != file.text:
        raise Conflict(phrase("MEMORY.md was edited while the model was reading it."))
    proposal = proposals.propose_compaction(workspace, file, result, str(route))
    message = phrase("From %(old)s to %(new)s characters; it waits for review.", old=len(old), new=len(result.text))
    activity.note(workspace, activity.Stage.COMPACT, message)
    return proposal
