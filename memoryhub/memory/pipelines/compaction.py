"""A model's shorter MEMORY.md, checked and then offered for review. Nothing is written here."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, Refusal
from memoryhub.jobs.models import Job
from memoryhub.memory.entries import proposals
from memoryhub.memory.folder import MEMORY, Folder
from memoryhub.memory.formats import cold, entries
from memoryhub.memory.formats.markers import size
from memoryhub.memory.pipelines import activity, asking, condensing, instructions
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal, State
from memoryhub.text.cleaning import estimate_tokens
from memoryhub.workspaces.models import Workspace

_PAUSE = timedelta(days=1)
_STAGE = activity.Stage.COMPACT


class Refused(Refusal):
    """The same file would soon get the same reply, at the price of a long call."""

    retry_after = _PAUSE.total_seconds()


def is_wanted(workspace: Workspace, settings: MemorySettings) -> bool:
    """Not while one waits for review, nor for a file whose compaction was turned down, nor twice in a day."""
    file = Folder(workspace).read(MEMORY)
    earlier = Proposal.objects.filter(workspace=workspace, plugin=settings.name, action=Action.COMPACT)
    settled = Q(state=State.PENDING) | Q(base_revision=file.revision) | Q(created_at__gt=timezone.now() - _PAUSE)
    return size(file.text) > settings.memory_char_threshold and not earlier.filter(settled).exists()


def propose(workspace: Workspace, settings: MemorySettings, job: Job) -> Proposal | None:
    """None if there are no entries. The job keeps what was wrong with a first reply, in case the second call waits."""
    file, threshold = Folder(workspace).read(MEMORY), settings.memory_char_threshold
    if not entries.parse(file.text).current:
        return None
    old, route = redactor_for(workspace)(file.text), asking.compact_route(settings)
    shown = condensing.for_model(old)
    if estimate_tokens(counted := condensing.without_ids(shown)) > settings.compact_max_tokens * 2:
        raise Conflict(phrase("MEMORY.md is too long for the compaction reply limit. Raise that, or shorten the file."))
    told = instructions.COMPACT.format(target=int(min(threshold, len(counted)) * cold.TARGET_SHARE))

    def attempt() -> condensing.Condensed:
        notes = activity.of(workspace).filter(pk__in=job.payload.get("problems", ())).order_by("pk")
        problems, purpose = " ".join(note.message for note in notes), gettext_noop("Memory compaction")
        material = f"An earlier attempt was refused. {problems}\n\nThe file:\n{shown}" if problems else shown
        reply = asking.ask(route, settings, workspace, purpose, told, material, str, whole_file=True)
        return condensing.check(old, reply, threshold)

    result = attempt()
    if result.problems and settings.compact_retry_feedback and "problems" not in job.payload:
        job.payload["problems"] = [activity.note(workspace, _STAGE, problem, ok=False) for problem in result.problems]
        job.save(update_fields=["payload"])
        result = attempt()
    if result.problems:
        raise Refused(phrase("The model's compaction was refused. %(cause)s", cause=result.problems[0]))
    if Folder(workspace).read(MEMORY).text[: len(file.text)] != file.text:
        raise Conflict(phrase("MEMORY.md was edited while the model was reading it."))
    proposal = proposals.propose_compaction(workspace, file, result, str(route))
    message = phrase("From %(old)s to %(new)s characters; it waits for review.", old=size(old), new=size(result.text))
    activity.note(workspace, _STAGE, message)
    return proposal
