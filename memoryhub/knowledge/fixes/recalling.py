"""Handing a fix over when its error returns."""

from django.db.models import QuerySet
from django.urls import reverse

from memoryhub.config import store
from memoryhub.journal.models import Event
from memoryhub.knowledge.fixes import errors, wording
from memoryhub.knowledge.fixes.calls import Call
from memoryhub.knowledge.fixes.models import Dismissal, Failure
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.offers import ContextRequest, Contribution, Moment, Passage, Section
from memoryhub.phrases import phrase

_HEADING = "## This error has been fixed in this project before"
_BUDGET = 2400  # the longest account fits
_CANDIDATES = 20


def context(request: ContextRequest) -> Contribution:
    if request.moment is not Moment.FAILURE:
        return Contribution()
    passages, silence = _offer(request)
    return Contribution([Section("fixes", phrase("Fixes"), _HEADING, passages, _BUDGET, silence=silence)])


def key_of(signature: str) -> str:
    return f"fix:{signature}"


def url_of(failure: Failure) -> str:
    return f"{reverse('knowledge:fixes')}?workspace={failure.workspace.slug}&error={failure.signature}"


def newest_first(failures: QuerySet[Failure]) -> QuerySet[Failure]:
    joined = failures.select_related("turn__session", "workspace")
    return joined.defer("turn__tools", "turn__answer", "turn__user_messages").order_by("-time", "-turn", "-seq")


def calls_of(failure: Failure) -> list[Call]:
    """The call that failed, then those of its fix, as the journal has them now."""
    session, seqs = failure.turn.session, [failure.seq, *(failure.fix or ())]
    events = {event.seq: event for event in Event.objects.filter(session=session, seq__in=[*seqs, failure.result_seq])}
    output = events[failure.result_seq].text
    return [
        Call(seq, events[seq].name, events[seq].text, session.cwd, output=output if seq == failure.seq else None)
        for seq in seqs
    ]


def _offer(request: ContextRequest) -> tuple[list[Passage], str]:
    if not store.load(KnowledgeSettings, request.workspace).recall.fixes:
        return [], phrase("Handing over fixes is switched off.")
    if errors.exit_code(request.query) == 0 or not (error := errors.find(request.query)):
        return [], phrase("The output names no error that could be told from others.")
    same = {"workspace": request.workspace.pk, "signature": error.signature}
    fixed = newest_first(Failure.objects.filter(fix__isnull=False, **same))[:_CANDIDATES]
    if not (alike := [(failure, calls_of(failure)) for failure in fixed if error.is_like(failure.causes)]):
        return [], phrase("No fix is known for this error.")
    now = Call(0, "bash", request.command, alike[0][0].turn.session.cwd)
    failure, (failed, *fix) = next((each for each in alike if now.retries(each[1][0])), alike[0])
    then = failed.error or error  # its own output may have expired
    lines = [f"On {failure.time:%Y-%m-%d}: {wording.code(then.line)}", *wording.account(failed, fix)]
    passage = Passage(
        key_of(error.signature),
        "\n- ".join(lines),
        title=error.line,
        score=1,
        why=phrase("The same error was fixed on %(day)s.", day=failure.time.date()),
        left_out=phrase("This fix was dismissed.") if Dismissal.objects.filter(**same).exists() else "",
        url=url_of(failure),
        sessions=[failure.turn.session.key],
        counted=True,
    )
    return [passage], ""
