"""The `redact.*` settings. They appear in the knowledge panel, but every layer that takes in text obeys them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from pydantic import field_validator

from memoryhub import limits
from memoryhub.config.models import Fingerprint
from memoryhub.config.schema import Section, nest, setting
from memoryhub.config.store import stored
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import storable
from memoryhub.text.fingerprints import ForgottenFilter, Print
from memoryhub.text.private import without_private
from memoryhub.text.redaction import Redactor, check_pattern
from memoryhub.workspaces.models import Workspace

Filter = Callable[[str], str]
_GROUP = _("Redaction")


class RedactSettings(Section):
    enabled: bool = setting(
        True,
        _("Redact secrets"),
        _("Mask keys, tokens and passwords before anything is stored or sent to a model. Applies to every plugin."),
        group=_GROUP,
        admin_only=True,
    )
    mask: str = setting(
        "[REDACTED]",
        _("Mask"),
        _("What stands in for a secret."),
        group=_GROUP,
        admin_only=True,
        min_length=1,
        max_length=64,
    )
    patterns: tuple[str, ...] = setting(
        (),
        _("Extra patterns"),
        _("Regular expressions (RE2 syntax) for your own secrets, one per line."),
        group=_GROUP,
        admin_only=True,
        max_length=limits.REDACT_PATTERNS,
    )

    @field_validator("patterns")
    @classmethod
    def _usable(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            if len(pattern) > limits.REDACT_PATTERN_CHARS:
                raise ValueError(phrase("This is too long: the limit is %(limit)s.", limit=limits.REDACT_PATTERN_CHARS))
            check_pattern(pattern)
        return patterns


def redact_settings(workspace: Workspace | None) -> RedactSettings:
    site, own = stored("knowledge", workspace)
    values = nest(site | own).get("redact")
    return RedactSettings.model_validate(values) if values else RedactSettings()


def redactor_for(workspace: Workspace | None) -> "InputFilter":
    settings = redact_settings(workspace)
    prints = forgotten_prints(workspace)
    if not settings.enabled:
        prints = frozenset(each for each in prints if not each.by_lead)
    return InputFilter(_compiled(settings), _forgotten(prints, settings.mask) if prints else str)


def forgotten_prints(workspace: Workspace | None) -> frozenset[Print]:
    rows = Fingerprint.objects.filter(Q(workspace=None) | Q(workspace=workspace))
    return frozenset(map(Print._make, rows.values_list(*Print._fields)))


_forgotten = functools.lru_cache(maxsize=64)(ForgottenFilter)


@dataclass(frozen=True)
class InputFilter:
    """What all text passes on its way in: it comes out storable, and free of secrets, private and forgotten text.

    Equal while the settings are, so that it can key a cache of redacted text.
    """

    redactor: Redactor
    known: Filter

    def __call__(self, text: str, secrets: set[str] | None = None) -> str:
        """`secrets` gains the values that were found to be secret."""
        return text and self.known(self.redactor(without_private(storable(text)), secrets))


@functools.lru_cache(maxsize=64)
def _compiled(settings: RedactSettings) -> Redactor:
    return Redactor(mask=settings.mask, patterns=settings.patterns, enabled=settings.enabled)
