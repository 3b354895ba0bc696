"""The knowledge plugin's settings."""

import os
from pathlib import Path
from typing import ClassVar, Self

from django.conf import settings as django_settings
from django.utils.translation import gettext_lazy as _

from memoryhub.config.redaction import RedactSettings
from memoryhub.config.schema import Section, Settings, setting
from memoryhub.knowledge.capture.salience import DEFAULT_MIN_SCORE, MAX_SCORE
from memoryhub.phrases import phrase
from memoryhub.search.options import SemanticSettings
from memoryhub.text.redaction import masks_ordinary_text

_CAPTURE, _DISTILL, _RECALL = _("Capture"), _("Distilling"), _("Recall")


class CaptureSettings(Section):
    enabled: bool = setting(
        True, _("Capture turns"), _("Write each worthwhile turn as a document. No model is called."), group=_CAPTURE
    )


class SalienceSettings(Section):
    min_score: float = setting(
        DEFAULT_MIN_SCORE,
        _("Least salience"),
        _("Turns score from 0 to 1.3, and those below this are not kept. 0 keeps every answered turn."),
        group=_CAPTURE,
        ge=0,
    )


class NoteSettings(Section):
    enabled: bool = setting(True, _("Let agents write notes"), _("Offer the knowledge_note tool."), group=_CAPTURE)


class DistillSettings(Section):
    enabled: bool = setting(
        False,
        _("Distil captured turns"),
        _("Add a summary, a finding and tags to each new document, at one model call each."),
        group=_DISTILL,
    )
    provider: str = setting(
        "",
        _("Provider"),
        _("Leave this and the model blank to use the site's default route."),
        group=_DISTILL,
        admin_only=True,
        widget="provider",
        max_length=200,
    )
    model: str = setting(
        "", _("Model"), _("A small one is enough."), group=_DISTILL, admin_only=True, widget="model", max_length=200
    )
    max_tokens: int = setting(
        2000, _("Reply limit"), _("Tokens that a reply may take."), group=_DISTILL, ge=1, le=10**6
    )
    timeout_ms: int = setting(120_000, _("Timeout"), _("The time for one call."), group=_DISTILL, ge=1, le=3_600_000)


class HttpSettings(Section):
    path: str = setting(
        "/api/knowledge",
        _("Second address"),
        _("Documents are listed here too, with /search and /documents/ID below it. Blank turns that off."),
        group=_RECALL,
        admin_only=True,
        site_only=True,
        max_length=200,
        pattern=r"^((/[\w.-]+)+/?)?$",
    )


class RecallSettings(Section):
    announce: bool = setting(
        True,
        _("Announce the knowledge base"),
        _("Tell agents how many documents there are."),
        group=_RECALL,
    )
    excerpts: bool = setting(
        True,
        _("Hand over excerpts"),
        _("Quote earlier turns that are about a prompt. When off, agents get documents only by searching."),
        group=_RECALL,
    )
    excerpt_chars: int = setting(
        2400, _("Budget for excerpts"), _("Characters for one prompt."), group=_RECALL, ge=200, le=20_000
    )
    fixes: bool = setting(
        True,
        _("Hand over fixes"),
        _("When a command fails with an error that was fixed before, tell the agent how."),
        group=_RECALL,
    )
    same_workspace_only: bool = setting(
        True,
        _("Same workspace only"),
        _("When off, agents also search the other workspaces that their token may read."),
        group=_RECALL,
    )
    search_limit: int = setting(
        10, _("Hits per search"), _("Used when a search names no limit."), group=_RECALL, ge=1, le=100
    )


class KnowledgeSettings(Settings):
    name: ClassVar[str] = "knowledge"
    leading = ("capture.enabled", "salience.minScore", "recall.excerpts", "semantic.enabled", "redact.patterns")

    root: str = setting(
        "",
        _("Folder"),
        _(
            "Where documents are kept; those already there are adopted. "
            "Blank means DSH_KNOWLEDGE_ROOT, or else “knowledge” in the data folder."
        ),
        group=_CAPTURE,
        admin_only=True,
        max_length=1000,
        pattern=r"^[^\x00-\x1f]*$",
    )
    capture: CaptureSettings = CaptureSettings()
    salience: SalienceSettings = SalienceSettings()
    note: NoteSettings = NoteSettings()
    recall: RecallSettings = RecallSettings()
    semantic: SemanticSettings = SemanticSettings()
    distill: DistillSettings = DistillSettings()
    http: HttpSettings = HttpSettings()
    redact: RedactSettings = RedactSettings()

    def objections(self, before: Self) -> dict[str, str]:
        found: dict[str, str] = {}
        if self.salience != before.salience and self.salience.min_score > MAX_SCORE:
            found["salience.minScore"] = phrase(
                "No turn scores above %(limit)s, so nothing would be kept. Give that or less.", limit=MAX_SCORE
            )
        for number, pattern in enumerate(self.redact.patterns, 1):
            if pattern not in before.redact.patterns and masks_ordinary_text(pattern):
                found["redact.patterns"] = phrase(
                    "Pattern %(number)s would mask ordinary words for good. Make it match only the secret.",
                    number=number,
                )
        return found


def folder_of(root: str) -> Path:
    """The folder that a value of `root` stands for. A relative one is taken from the data folder."""
    if not root.strip() and (inherited := os.environ.get("DSH_KNOWLEDGE_ROOT")):
        return Path(inherited).expanduser().resolve()
    # Unlike Path's, this expanduser leaves an unknown ~name as it is.
    return (django_settings.DATA_DIR / os.path.expanduser(root.strip() or "knowledge")).resolve()  # noqa: PTH111
