"""The reviewer's answer: a list of small changes, or the skip, create and update of dsh-distill."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from memoryhub.errors import Invalid
from memoryhub.llm.replies import extract_json
from memoryhub.phrases import phrase
from memoryhub.skills.document import SKILL_CHARS, Document, check_name

LESSON_CHARS = 2000
_CHANGES = 100

_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


class _Part(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)


class Guard(_Part):
    command: _Text = Field("", max_length=200)
    path: _Text = Field("", max_length=200)


class Change(_Part):
    op: Literal["add", "again", "revise", "retire"]
    turns: list[int] = Field(default_factory=list)
    id: int | None = None
    text: _Text = Field("", max_length=LESSON_CHARS)
    skill: _Text = ""
    heading: _Text = Field("", max_length=100)
    reverses: bool | None = None
    guard: Guard | None = None

    @field_validator("skill")
    @classmethod
    def _named(cls, skill: str) -> str:
        return skill and check_name(skill)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = {"add": ["text", "turns"], "again": ["id", "turns"], "revise": ["id", "text"]}.get(self.op, ["id"])
        if missing := [key for key in needed if not getattr(self, key)]:
            raise ValueError(phrase("The change “%(op)s” needs “%(key)s”.", op=self.op, key=missing[0]))
        return self


class _Changes(_Part):
    changes: list[Change] = Field(max_length=_CHANGES)
    skills: dict[str, Annotated[str, Field(max_length=1000)]] | None = None


@dataclass(frozen=True)
class Reply:
    changes: list[Change] = field(default_factory=list)
    descriptions: dict[str, str] = field(default_factory=dict)
    action: str = ""  # "create" or "update", with `draft`
    draft: Document | None = None


def parse_reply(text: str, *, turns: int, lessons: Collection[int]) -> Reply:
    """`turns` is how many the model was shown, and `lessons` the ids that it may name."""
    data = extract_json(text)
    action = str(data.get("action")).strip().lower()
    if "changes" in data:
        parsed = _Changes.model_validate(data)
        for change in parsed.changes:
            if not all(1 <= number <= turns for number in change.turns):
                raise Invalid(phrase("A change cites a turn that is not between 1 and %(last)s.", last=turns))
            if change.op != "add" and change.id not in lessons:
                raise Invalid(phrase("There is no lesson with the id %(id)s.", id=change.id))
        return Reply(parsed.changes, parsed.skills or {})
    if action in ("create", "update"):
        return Reply(action=action, draft=_draft(data["skill"] if isinstance(data.get("skill"), dict) else {}))
    if action == "skip":
        return Reply()
    raise Invalid(phrase("It has no “changes”, and its action is not skip, create or update."))


def _draft(skill: dict[str, Any]) -> Document:
    for key in ("name", "description", "content"):
        if not (isinstance(skill.get(key), str) and skill[key].strip()):
            raise Invalid(phrase("The reviewer's skill has no %(key)s.", key=key))
    if len(skill["content"]) > SKILL_CHARS:
        raise Invalid(phrase("A skill can hold at most %(limit)s characters. Split it.", limit=SKILL_CHARS))
    when_to_use = skill["whenToUse"] if isinstance(skill.get("whenToUse"), str) else ""
    return Document.new(check_name(skill["name"].strip()), skill["description"], _body(skill["content"]), when_to_use)


def _body(content: str) -> str:
    """Models often repeat the front matter. Its keys are dropped: only ours may reach the file."""
    try:
        inner = Document.parse(content)
    except Invalid:
        return content
    return inner.body if inner.name and inner.body.strip() else content
