"""An agent hands in a rule, or asks to withdraw one, at the moment that it is corrected."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from memoryhub.config import store
from memoryhub.offers import ContextRequest, Contribution, Passage, Section
from memoryhub.phrases import phrase
from memoryhub.plugins import Tool, ToolCall
from memoryhub.skills.learning.cues.review import lesson_about
from memoryhub.skills.learning.model.reply import LESSON_CHARS
from memoryhub.skills.lessons.filing import filing
from memoryhub.skills.lessons.tellings import Finding
from memoryhub.skills.models import LessonState
from memoryhub.skills.schema import DistillSettings
from memoryhub.workspaces.models import Workspace

_HINT = "When the user states a lasting rule or corrects how you work, call lesson_propose."
_ANSWERS = {
    LessonState.PENDING: "It waits in the user's inbox. Follow it from now on.",
    LessonState.APPROVED: "This is a rule here already. Follow it.",
    LessonState.REJECTED: "The user rejected this rule before, so it was not proposed again.",
}


class Proposed(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    text: str = Field(
        min_length=1,
        max_length=LESSON_CHARS,
        description="One instruction that is clear without this conversation, in the user's language.",
    )
    quote: str | None = Field(None, max_length=LESSON_CHARS, description="The user's own words.")


class Retracted(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    text: str = Field(min_length=1, max_length=LESSON_CHARS, description="The rule, as you were given it.")
    quote: str | None = Field(None, max_length=LESSON_CHARS, description="The user's own words.")


def _propose(call: ToolCall) -> dict[str, Any]:
    with filing(call.workspace, made_by="agent") as filer:
        # Nothing shows that a person said it, and anything that an agent reads may have told it to call this.
        lesson = filer.add(Finding(call.args.text, quote=call.args.quote or "", session=call.session, held=True))
    if lesson is None:
        return {"text": f"It was not proposed. {filer.outcome}".strip(), "id": None, "state": None}
    text = _ANSWERS.get(LessonState(lesson.state), "A later rule has replaced it.")
    return {"text": text, "id": lesson.pk, "state": lesson.state}


def _retract(call: ToolCall) -> dict[str, Any]:
    with filing(call.workspace, made_by="agent") as filer:
        approved = [each for each in filer.lessons if each.state == LessonState.APPROVED and not each.retires]
        finding = Finding("", quote=call.args.quote or "", session=call.session, held=True)
        old = lesson_about(call.args.text, approved)
        asked = filer.retire(old, finding) if old else None
    if asked is None:
        return {"text": "No rule of this project that memoryhub may change matches. Tell the user.", "id": None}
    fate = "waits in the user's inbox" if asked.is_open else "was rejected by the user before"
    return {"text": f"The retraction of “{asked.text}” {fate}.", "id": asked.pk}


def _is_enabled(workspace: Workspace | None) -> bool:
    return store.load(DistillSettings, workspace).enabled


def hint(request: ContextRequest) -> Contribution:
    if not (request.moment.has_system and _is_enabled(request.workspace)):
        return Contribution()
    return Contribution(
        [Section("propose", phrase("Proposing lessons"), "", [Passage("", _HINT)], len(_HINT), block="system")]
    )


LESSON_PROPOSE = Tool(
    "lesson_propose",
    "Hand in a rule that the user wants followed in later sessions too: a convention, a preference, or a correction "
    "of how you work. Not for what concerns this task alone. The user reviews it before it takes effect.",
    Proposed,
    _propose,
    enabled=_is_enabled,
    writes=True,
)
LESSON_RETRACT = Tool(
    "lesson_retract",
    "When the user says that one of the project's rules no longer holds, propose to withdraw it. They confirm it.",
    Retracted,
    _retract,
    enabled=_is_enabled,
    writes=True,
)
