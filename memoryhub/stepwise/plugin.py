import logging

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from memoryhub.config import store
from memoryhub.phrases import phrase
from memoryhub.plugins import Finding, Plugin
from memoryhub.stepwise import originals, scheduling, views
from memoryhub.store.erasing.rows import Rows

from .models import StepRecord
from .recording import no_route
from .schema import StepwiseSettings

log = logging.getLogger(__name__)


def log_settings() -> None:
    values = store.load(StepwiseSettings).model_dump(by_alias=True)
    shown = (f"{key}={str(values[key]).lower()}" for key in ("stepSummary", "turnSummary", "debug", "enabled", "mode"))
    log.info("[stepwise-distill] loaded %s", " ".join(shown))


def check() -> list[Finding]:
    settings = store.load(StepwiseSettings)
    lacks_route = (settings.writes_steps or settings.writes_turns) and settings.route() is None
    return [Finding(False, phrase("Stepwise distillation is on but has no model."), no_route())] if lacks_route else []


plugin = Plugin(
    title=_("Stepwise"),
    summary=_(
        "Keeps a long run's context dense: old steps give way to records or stubs, and the originals stay readable."
    ),
    settings=StepwiseSettings,
    after_turns=scheduling.after_turns,
    estimate_calls=scheduling.estimate_calls,
    rows=[
        Rows(
            StepRecord,
            gettext_noop("step records"),
            ("text", "stored_error"),
            workspace="session__workspace",
            session="session__key",
        )
    ],
    started=log_settings,
    check=check,
    tools=[originals.history_read],
    session_panel=views.session_panel,
    turn_notes=views.turn_notes,
)
