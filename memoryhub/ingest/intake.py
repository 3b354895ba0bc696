"""Taking conversations in: redact, then journal and job rows in one transaction."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.files import kept_out
from memoryhub.ingest import secrets, slicing, withholding
from memoryhub.ingest.jobs import BATCH_TURNS, follow_jobs
from memoryhub.jobs import queue
from memoryhub.journal import appending
from memoryhub.journal.appending import Offer
from memoryhub.journal.events import Conversation
from memoryhub.journal.models import Turn
from memoryhub.journal.placing import Placement
from memoryhub.journal.turns import allow_spending
from memoryhub.workspaces import access, resolve
from memoryhub.workspaces.models import Role, Workspace

Placed = tuple[Workspace, Offer]


@dataclass
class Intake:
    workspaces: list[Workspace]
    accepted: int  # turns for sessions sent as whole turns, else events
    duplicates: int
    forgotten: int  # sessions that were dropped because a user had them forgotten
    turns: int = 0  # finished or changed by this
    model_calls: int = 0  # an estimate; only a dry run and `consent` make it
    finished: dict[Workspace, list[Turn]] = field(default_factory=dict)
    last_turn: Placement = field(default_factory=Placement)  # of the last conversation


def ingest(
    caller: Caller,
    conversations: Sequence[Conversation],
    *,
    may_spend: bool = True,
    link: bool = True,
    are_redacted: bool = False,
) -> Intake:
    """All or none, if they fit one write. Without `link`, workspaces that this makes are hosted.

    An import redacts on other cores, and gives `are_redacted`.
    """
    placed = _place(caller, conversations, link=link, are_redacted=are_redacted)
    try:
        return _summed(placed, _store(caller, placed, may_spend=may_spend))
    except IntegrityError:
        if all(Workspace.objects.filter(pk=workspace.pk).exists() for workspace, _offer in placed):
            raise
    # Its workspace was merged into another meanwhile.
    return ingest(caller, conversations, may_spend=may_spend, link=link, are_redacted=are_redacted)


def dry_run(caller: Caller, conversations: Sequence[Conversation], *, are_redacted: bool = False) -> Intake:
    """What `ingest` would do. It holds the write lock meanwhile, so give it one session at a time."""
    with write_transaction():
        placed = _place(caller, conversations, are_redacted=are_redacted)
        intake = _summed(placed, _store(caller, placed))
        intake.model_calls = estimate_calls(intake.finished)
        transaction.set_rollback(True)
    return intake


def estimate_calls(finished: dict[Workspace, list[Turn]]) -> int:
    return sum(
        plugin.estimate_calls(workspace, turns)
        for workspace, turns in finished.items()
        for plugin in plugins.installed()
        if plugin.estimate_calls and turns
    )


def declined(caller: Caller) -> QuerySet[Turn]:
    """The turns that this user imported without allowing model calls."""
    turns = Turn.objects.filter(may_spend=False, revision__isnull=False, session__user=caller.user)
    return turns.exclude(session__host="demo")


def consent(caller: Caller, *, dry_run: bool = False) -> Intake:
    """Allow model calls for all of those."""
    result = Intake([], 0, 0, 0)
    for workspace in access.visible(caller, Role.REVIEWER).filter(pk__in=declined(caller).values("workspace")):
        result.workspaces.append(workspace)
        keys = list(declined(caller).filter(workspace=workspace).order_by("revision").values_list("pk", flat=True))
        for start in range(0, len(keys), BATCH_TURNS):
            with write_transaction():
                turns = allow_spending(workspace, declined(caller).filter(pk__in=keys[start : start + BATCH_TURNS]))
                queue.enqueue_all(follow_jobs(workspace))
                transaction.set_rollback(dry_run)
            result.turns += len(turns)
            result.model_calls += estimate_calls({workspace: turns})
    return result


def _place(
    caller: Caller, conversations: Sequence[Conversation], *, link: bool = True, are_redacted: bool = False
) -> list[Placed]:
    """Finds each one's workspace, and redacts it by that workspace's settings."""

    @functools.cache
    def workspace_of(slug: str, cwd: str, root: str, remote: str, commit: str) -> Workspace:
        if slug:
            return access.by_slug(caller, slug, Role.REVIEWER)
        return resolve.enter(caller, cwd, Role.REVIEWER, git_root=root, git_remote=remote, git_commit=commit, link=link)

    redactor = functools.cache(redactor_for)
    pauses = functools.cache(lambda workspace: list(workspace.pauses.all()))
    placed = []
    for each in (each for each in conversations if not kept_out.is_marked(each.cwd, each.git_root)):
        workspace = workspace_of(each.workspace, each.cwd, each.git_root, each.git_remote, each.git_commit)
        piece = withholding.without_paused(workspace, pauses(workspace), each)
        placed.append((workspace, Offer(piece if are_redacted else appending.redacted(piece, redactor(workspace)))))
    secrets.mask_everywhere(placed, are_stale=are_redacted)
    return placed


def _store(caller: Caller, placed: list[Placed], *, may_spend: bool = True) -> dict[Workspace, list[Turn]]:
    finished: dict[Workspace, list[Turn]] = defaultdict(list)
    for part in slicing.writes(placed):
        for workspace, turns in _write(caller, part, may_spend=may_spend).items():
            finished[workspace] += turns
    return dict(finished)


def _write(caller: Caller, placed: list[Placed], *, may_spend: bool) -> dict[Workspace, list[Turn]]:
    offers: dict[Workspace, list[Offer]] = defaultdict(list)
    for workspace, offer in sorted(placed, key=lambda pair: pair[0].pk):  # one locking order for all writers
        offers[workspace].append(offer)
    with write_transaction():
        finished = {each: appending.append(each, caller.user, offers[each], may_spend=may_spend) for each in offers}
        for workspace, offer in placed:
            if may_spend and offer.piece.is_imported:  # a yes covers what an earlier import of the session declined
                # By the session's index: by the workspace's, each session would cost a pass over all turns.
                earlier = declined(caller).filter(session__workspace=workspace, session__key=offer.piece.id)
                finished[workspace] += allow_spending(workspace, earlier)
        queue.enqueue_all(job for workspace, turns in finished.items() if turns for job in follow_jobs(workspace))
    return finished


def _summed(placed: list[Placed], finished: dict[Workspace, list[Turn]]) -> Intake:
    return Intake(
        workspaces=list(dict.fromkeys(workspace for workspace, _offer in placed)),
        accepted=sum(offer.accepted for _workspace, offer in placed),
        duplicates=sum(offer.duplicates for _workspace, offer in placed),
        forgotten=sum(offer.forgotten for _workspace, offer in placed),
        turns=sum(map(len, finished.values())),
        finished=finished,
        last_turn=placed[-1][1].last_turn if placed else Placement(),
    )
