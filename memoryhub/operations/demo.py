"""Invented conversations for a first look around."""

import json
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.context import tools
from memoryhub.errors import Conflict
from memoryhub.ingest import intake
from memoryhub.ingest.schemas import IngestIn
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import Role

_FILES = ("demo_earlier.json", "demo.json")  # the weeks in which things were said again and again; the last days
_WITHOUT_SIDE_EFFECTS = {"providerName": "rules", "targetRoot": "project"}


def load(caller: Caller) -> None:
    """Into hosted workspaces and with no model call, so it costs nothing and stays in the data folder."""
    conversations, remembered = [], []
    for session in (each for name in _FILES for each in json.loads(Path(__file__).with_name(name).read_text("utf-8"))):
        remembered += [(session, fact) for fact in session.pop("remembered", [])]
        start = timezone.now() - timedelta(hours=session.pop("hours_ago"))
        turns = [
            turn | {"turn": number, "time": start + timedelta(minutes=4 * number)}
            for number, turn in enumerate(session.pop("turns"), 1)
        ]
        conversations.append(IngestIn.model_validate({"session": session, "turns": turns}).conversation())
    for cwd in dict.fromkeys(conversation.cwd for conversation in conversations):
        workspace = resolve.enter(caller, cwd, Role.ADMIN, link=False)
        store.update(caller, plugins.named("distill").settings, _WITHOUT_SIDE_EFFECTS, workspace)
    if intake.ingest(caller, conversations, may_spend=False, link=False).accepted:
        for session, fact in remembered:
            with suppress(Conflict):  # memory is switched off
                tools.call(caller, resolve.enter(caller, session["cwd"]), "memory_save", fact, session["id"])
