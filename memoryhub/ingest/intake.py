"""Taking conversations in: redact, then journal and job rows in one transaction."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.ingest.jobs import follow_jobs
from memoryhub.jobs import queue
from memoryhub.journal import appending
from memoryhub.journal.appending import Offer
from memoryhub.journal.events import Conversation
from memoryhub.journal.models import Turn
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
    model_calls: int = 0  # an estimate; only a dry run makes it


def ingest(
    caller: Caller, conversations: Sequence[Conversation], *, may_spend: bool = True, link: bool = True
) -> Intake:
    """Store all of them or none. Without `link`, workspaces that this makes are hosted."""
    placed = _place(caller, conversations, link=link)
    return _summed(placed, _store(caller, placed, may_spend=may_spend))


def dry_run(caller: Caller, conversations: Sequence[Conversation]) -> Intake:
    """What `ingest` would do. It holds the write lock meanwhile, so give it one session at a time."""
    with write_transaction():
        placed = _place(caller, conversations)
        intake = _summed(placed, finished := _store(caller, placed))
        intake.model_calls = sum(
            plugin.estimate_calls(workspace, turns)
            for workspace, turns in finished.items()
            for plugin in plugins.installed()
            if plugin.estimate_calls and turns
        )
        transaction.set_rollback(True)
    return intake


def _place(caller: Caller, conversations: Sequence[Conversation], *, link: bool = True) -> list[Placed]:
    """Finds each one's workspace, and redacts it by that workspace's settings."""

    @functools.cache
    def workspace_of(slug: str, cwd: str, git_root: str, git_remote: str) -> Workspace:
        if slug:
            return access.by_slug(caller, slug, Role.REVIEWER)
        return resolve.enter(caller, cwd, Role.REVIEWER, git_root=git_root, git_remote=git_remote, link=link)

    redactor = functools.cache(redactor_for)
    placed = []
    for each in conversations:
        workspace = workspace_of(each.workspace, each.cwd, each.git_root, each.git_remote)
        placed.append((workspace, Offer(appending.redacted(each, redactor(workspace)))))
    return placed


def _store(caller: Caller, placed: list[Placed], *, may_spend: bool = True) -> dict[Workspace, list[Turn]]:
    offers: dict[Workspace, list[Offer]] = defaultdict(list)
    for workspace, offer in sorted(placed, key=lambda pair: pair[0].pk):  # one locking order for all writers
        offers[workspace].append(offer)
    with write_transaction():
        finished = {each: appending.append(each, caller.user, offers[each], may_spend=may_spend) for each in offers}
        queue.enqueue_all(job for workspace, turns in finished.items() if turns for job in follow_jobs(workspace))
    return finished


def _summed(placed: list[Placed], finished: dict[Workspace, list[Turn]]) -> Intake:
    return Intake(
        workspaces=list(dict.fromkeys(workspace for workspace, _offer in placed)),
        accepted=sum(offer.accepted for _workspace, offer in placed),
        duplicates=sum(offer.duplicates for _workspace, offer in placed),
        forgotten=sum(offer.forgotten for _workspace, offer in placed),
        turns=sum(map(len, finished.values())),
    )
