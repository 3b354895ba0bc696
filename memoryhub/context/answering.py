"""A context call: the answer first, its receipt afterwards."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.utils import timezone

from memoryhub import afterwards, limits
from memoryhub.accounts.callers import Caller
from memoryhub.config import secrets
from memoryhub.config.redaction import Filter, redactor_for
from memoryhub.context import budget, reports
from memoryhub.context.assembling import assemble
from memoryhub.llm.agent import offer
from memoryhub.offers import ContextRequest, Moment
from memoryhub.phrases import phrase
from memoryhub.receipts import keeping
from memoryhub.receipts.models import Receipt
from memoryhub.text.cleaning import cut_middle, one_line, storable
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

_NOTICE_TITLES, _NOTICE_TITLE_CHARS = 3, 40


def answer(
    asked: ContextRequest, *, compacted: bool, is_awaited: Callable[[], bool], workspace: Callable[[], Workspace]
) -> dict[str, Any]:
    """`is_awaited` says whether the client is still listening; `workspace` makes one that is new."""
    now, redact = timezone.now(), redactor_for(asked.workspace)
    found: set[str] = set()
    request = cleaned(asked, lambda text: redact(text, found))
    past = keeping.history(request.caller.user, request.workspace, request.session)
    # A subagent may bear its parent's id, but has a context of its own.
    is_apart = request.moment is Moment.SUBAGENT
    if compacted or is_apart:
        past = replace(past, sent=frozenset(), compacted_at=now)
    assembly = assemble(replace(request, sent=past.sent, compacted_at=past.compacted_at, notes=past.notes))

    report, titles = reports.describe(assembly), [each.title for each in assembly.recalled if each.title]
    delivered = is_awaited()
    new = budget.keys(assembly.fitted) - past.sent if delivered else set()
    passages = [passage for each in assembly.fitted for passage, _ in each.fates]
    receipt = Receipt(
        workspace=request.workspace,
        user=request.caller.user,
        session=request.session,
        event=request.moment.value,
        created_at=now,
        delivered=delivered,
        sent=[] if is_apart else sorted(new),
        notes=assembly.notes | ({keeping.COMPACTED: True} if compacted else {}),
        titles=titles,
        quoted=sorted({key for passage in passages for key in passage.sessions}),
        prompt=cut_middle(request.query, limits.QUERY_CHARS),
        command=request.command,
        report=report,
    )
    counted = sorted(new.intersection(passage.key for passage in passages if passage.counted))
    is_start = request.session and request.moment in (Moment.START, Moment.ANY)
    notices = [_notice(titles), offer.notice(request.caller, request.workspace) if is_start and delivered else ""]
    receipt_id = keeping.keep(keeping.Unwritten(receipt, counted, redact, workspace))
    if found:  # the agent may save it into memory before the turn itself arrives
        afterwards.do((__name__, receipt_id), lambda: _remember(request.caller, workspace(), found))
    return assembly.fields | {
        "system": report["system"],
        "recall": report["recall"],
        "receipt": receipt_id,
        "notice": " ".join(filter(None, notices)),
        "problems": assembly.problems,
    }


def cleaned(request: ContextRequest, redact: Filter) -> ContextRequest:
    """A prompt says what it is about at its start, and a failed call at either end."""
    if request.moment is Moment.FAILURE:
        query = redact(cut_middle(request.query, limits.TOOL_TEXT_CHARS))
    else:
        query = redact(request.query[: limits.MESSAGE_CHARS])[: limits.QUERY_CHARS]
    command = redact(request.command[: limits.TOOL_TEXT_CHARS])[: limits.QUERY_CHARS]
    return replace(request, query=query, command=command, session=storable(request.session))


def _remember(caller: Caller, workspace: Workspace, found: set[str]) -> None:
    if access.allows(caller, workspace, Role.REVIEWER):
        secrets.remember(workspace, found)


def _notice(titles: list[str]) -> str:
    shown = [one_line(title, _NOTICE_TITLE_CHARS) for title in dict.fromkeys(titles)]
    more = [f"+{len(shown) - _NOTICE_TITLES}"] if len(shown) > _NOTICE_TITLES else []
    return phrase("memoryhub recalled: %(titles)s", titles=" · ".join(shown[:_NOTICE_TITLES] + more)) if shown else ""
