"""Offering the agent route, and saying that work waits for it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Count
from django.dispatch import Signal
from django.utils import timezone

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict
from memoryhub.journal.models import Turn
from memoryhub.llm import providers
from memoryhub.llm.agent import answering
from memoryhub.llm.models import Consent, Provider
from memoryhub.llm.schema import ModelSettings
from memoryhub.phrases import phrase
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Workspace

NAME = "agent"
_TOKENS_A_TURN = 400  # for a review and for memory's distillation together: see docs/models.md

accepted = Signal()  # with `workspaces`, whose backlog the user wants read


@dataclass
class Estimate:
    sessions: int = 0
    tokens: int = 0


def backlog(workspaces: Sequence[Workspace]) -> Estimate:
    """What a model would read if the route were chosen now."""
    turns = Turn.objects.filter(workspace__in=workspaces, revision__isnull=False)
    counts = turns.aggregate(sessions=Count("session", distinct=True), turns=Count("pk"))
    return Estimate(counts["sessions"], counts["turns"] * _TOKENS_A_TURN)


def accept(caller: Caller) -> None:
    """Makes agents the default route, and queues the backlog. Nothing is spent until one is asked to answer."""
    access.require_site_admin(caller)
    with write_transaction():
        name = Provider.objects.filter(protocol=Provider.Protocol.AGENT).values_list("name", flat=True).first()
        if name is None and Provider.objects.filter(name=NAME).exists():
            raise Conflict(phrase("Another provider is named “agent”. Add one with the protocol agent yourself."))
        provider = providers.save(caller, name or NAME, providers.ProviderFields(protocol="agent"))
        store.update(caller, ModelSettings, {"provider": provider.name, "model": NAME})
        accepted.send(None, workspaces=list(access.visible(caller)))


def has_consented(user: User) -> bool:
    return Consent.objects.filter(user=user).exists()


def consent(user: User, given: bool) -> None:
    with write_transaction():
        Consent.objects.filter(user=user).delete()
        if given:
            Consent.objects.create(user=user)


def notice(caller: Caller, workspace: Workspace) -> str:
    """For the start of a session, once a day for each user. The mark is a file, since context waits for no writer."""
    if not (count := answering.free(answering.open_to(caller, workspace)).count()):
        return ""
    mark, today = settings.DATA_DIR / "notices" / str(caller.user.pk), str(timezone.localdate()).encode()
    with suppress(OSError):
        if not mark.exists() or mark.read_bytes() != today:
            mark.parent.mkdir(exist_ok=True)
            mark.write_bytes(today)
            return phrase("memoryhub has tasks for your agent (%(count)s). Say: “learn from my sessions”.", count=count)
    return ""
