"""Reading and writing the text of a SKILL.md."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from memoryhub.errors import Invalid
from memoryhub.files.paths import is_device_name
from memoryhub.phrases import phrase
from memoryhub.text import front_matter
from memoryhub.text.cleaning import one_line

MARKER_KEY, MARKER = "distilled-by", "dsh-distill"
NAME_CHARS = 64  # these two are the Agent Skills specification's
DESCRIPTION_CHARS = 1024
SKILL_CHARS = 100_000
_OUR_KEYS = ("whenToUse", MARKER_KEY)
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


@dataclass(frozen=True)
class Document:
    keys: dict[str, Any]
    body: str
    source: str = field(default="", compare=False)  # the text that it was read from, whose layout `text` keeps

    @classmethod
    def parse(cls, text: str) -> "Document":
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        return cls(*front_matter.split(text), text)

    @classmethod
    def new(cls, name: str, description: str, body: str, when_to_use: str = "") -> "Document":
        keys = {"name": name, "description": one_line(description, DESCRIPTION_CHARS)}
        if when_to_use.strip():
            keys["whenToUse"] = one_line(when_to_use, DESCRIPTION_CHARS)
        return cls(keys | {MARKER_KEY: MARKER}, body)

    @property
    def name(self) -> str:
        return _as_text(self.keys.get("name"))

    @property
    def description(self) -> str:
        return _as_text(self.keys.get("description"))

    @property
    def when_to_use(self) -> str:
        return _as_text(self._ours("whenToUse"))

    @property
    def owned(self) -> bool:
        """Whether distillation may update it. Only the front matter counts, in either form."""
        return self._ours(MARKER_KEY) == MARKER

    @property
    def is_portable(self) -> bool:
        return MARKER_KEY in self._metadata()

    def without_wording(self) -> "Document":
        """With a description that says no more than the name does."""
        return self.with_key("whenToUse", None).with_key("description", self.name.replace("-", " "))

    def revised(self, newer: "Document") -> "Document":
        """`newer`, with the keys that only this one has."""
        document = self.with_body(newer.body)
        for key, value in (newer.keys | {key: newer._ours(key) for key in _OUR_KEYS}).items():
            if key == "metadata" and newer._metadata():
                value = document._metadata() | newer._metadata()
            if value is not None:
                document = document.with_key(key, value)
        return document

    def with_body(self, body: str) -> "Document":
        return replace(self, body=body)

    def with_key(self, key: str, value: Any, *, portable: bool = False) -> "Document":
        """None removes it. One of ours stays where it is, unless `portable` puts it under `metadata`."""
        keys, metadata = dict(self.keys), dict(self._metadata())
        nested = key in _OUR_KEYS and (portable or key in metadata or (self.is_portable and key not in keys))
        if value is None or nested:
            keys.pop(key, None)
            metadata.pop(key, None)
        if value is not None:
            (metadata if nested else keys)[key] = value
        if metadata != self._metadata():
            keys = keys | {"metadata": metadata} if metadata else {k: v for k, v in keys.items() if k != "metadata"}
        return replace(self, keys=keys)

    def text(self, *, portable: bool) -> str:
        document = self
        for key, value in self.keys.items() if portable else ():
            # The Agent Skills validator ends the front matter at any three dashes, even within a value.
            if isinstance(value, str):
                document = document.with_key(key, re.sub("-{3,}", "—", value), portable=True)
        return front_matter.update(self.source, document.keys, self.body)

    def host_problems(self) -> list[str]:
        """Why an agent would leave this skill out of its list."""
        problems: list[str] = []
        if not self.keys:
            return [phrase("It has no front matter. Start the file with a name and a description between --- lines.")]
        if not _NAME.fullmatch(self.name):
            problems.append(phrase("Its name is missing or not kebab-case, such as release-checklist."))
        if not self.description.strip():
            problems.append(phrase("It has no description."))
        if "userInvocable" in self.keys:
            problems.append(phrase("dsh refuses the key userInvocable. Spell it user-invocable."))
        if self.keys.get("disable-model-invocation") is True:
            problems.append(phrase("disable-model-invocation hides it from the agent."))
        return problems

    def _metadata(self) -> dict[str, Any]:
        metadata = self.keys.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    def _ours(self, key: str) -> Any:
        return self.keys.get(key, self._metadata().get(key))


def check_name(name: str) -> str:
    if len(name) > NAME_CHARS or not _NAME.fullmatch(name) or is_device_name(name):
        raise Invalid(
            phrase(
                "“%(name)s” cannot name a skill. Use up to 64 lower-case letters, digits and single hyphens.",
                name=one_line(name, 80),
            )
        )
    return name


def check_text(text: str) -> Document:
    """Parse a text that is about to be saved, refusing one that no agent could use."""
    if len(text) > SKILL_CHARS:
        raise Invalid(phrase("A skill can hold at most %(limit)s characters. Split it.", limit=SKILL_CHARS))
    document = Document.parse(text)
    if not (document.name.strip() and document.description.strip()):
        raise Invalid(phrase("A skill starts with a name and a description between --- lines. Add them."))
    if not document.body.strip():
        raise Invalid(phrase("The skill has no instructions below its front matter."))
    return document


def with_ownership(text: str, owned: bool, *, portable: bool) -> str:
    """Add or remove the marker."""
    document = Document.parse(text)
    if document.owned == owned:
        return text
    if not document.keys:
        raise Invalid(document.host_problems()[0])
    return document.with_key(MARKER_KEY, MARKER if owned else None, portable=portable).text(portable=False)


def _as_text(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) else ""
